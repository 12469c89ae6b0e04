//! Messages and progress on standard error.

use d2fab::progress::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A log gets a line of progress this often, where a terminal gets a bar.
const LOG_EVERY: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Terminal(Mutex<Option<Task>>);

struct Task {
    name: String,
    bar: ProgressBar,
    /// When it was first seen and how far it had come, which after a resume is not zero.
    first: (Instant, u64),
    logged: Instant,
}

/// Writes a line to standard error, which may have been closed.
pub fn say(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

impl Task {
    fn new(name: &str, done: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(1)
            .with_style(style.progress_chars("=> "))
            .with_prefix(name.to_owned());
        let bar = bar.with_finish(indicatif::ProgressFinish::AndClear);
        Self { name: name.to_owned(), bar, first: (Instant::now(), done), logged: Instant::now() }
    }
}

impl Progress for Terminal {
    fn note(&self, message: &str) {
        match &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(task) => task.bar.suspend(|| say(message)),
            None => say(message),
        }
    }

    fn advance(&self, name: &str, done: u64, total: u64) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|task| task.name != name || done >= total);
        if done >= total {
            return;
        }
        let task = current.get_or_insert_with(|| Task::new(name, done));
        // Work that was already on disk takes no time, and says nothing about the rest.
        if task.first.0.elapsed() < Duration::from_millis(5) {
            task.first.1 = done;
        }
        let mut message = format!("{} %", 100 * done / total);
        if done > task.first.1 {
            let left = task
                .first
                .0
                .elapsed()
                .mul_f64((total - done) as f64 / (done - task.first.1) as f64);
            message += &format!(", {} left", HumanDuration(left));
        }
        if !std::io::stderr().is_terminal() && task.logged.elapsed() > LOG_EVERY {
            task.logged = Instant::now();
            say(&format!("{name}: {message}"));
        }
        task.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        task.bar.set_message(message);
    }
}
