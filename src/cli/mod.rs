#![allow(dead_code)]
mod arguments;
mod terminal;
use arguments::*;
use clap::Parser;
pub fn main() -> std::process::ExitCode {
    let cli = Cli::parse();
    let t = terminal::Terminal::default();
    let (s, tol) = match cli.command {
        Command::Evaluate(s) => (s, false),
        Command::Tolerance { stage, .. } => (stage, true),
        _ => panic!(),
    };
    if let Some(n) = s.options.threads {
        rayon::ThreadPoolBuilder::new().num_threads(n.into()).build_global().unwrap();
    }
    let p = d2fab::profile::Profile::load(&s.profile, &s.options.overrides).unwrap();
    let p =
        d2fab::pipeline::Pipeline::new(p, &s.options.out.unwrap(), Default::default(), &t).unwrap();
    if tol {
        println!("{}", p.to_json(&p.tolerance().unwrap()));
    } else {
        let e = p.evaluate().unwrap();
        println!("{} {} {:?}", e.score.accuracy, e.score.efficiency, e.diagnosis);
    }
    std::process::ExitCode::SUCCESS
}
