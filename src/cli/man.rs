//! The man page: one page that holds every command with its options.

use clap::Command;
use clap_mangen::Man;
use std::io::{Result, Write};

/// What clap_mangen would put on a page of its own, without that page's headings.
fn subsection(command: &Command, out: &mut Vec<u8>) -> Result<()> {
    let (page, mut sections) = (Man::new(command.clone()), Vec::new());
    page.render_synopsis_section(&mut sections)?;
    page.render_description_section(&mut sections)?;
    page.render_options_section(&mut sections)?;
    writeln!(out, ".SS {}", command.get_bin_name().unwrap_or_default())?;
    for line in String::from_utf8_lossy(&sections).lines() {
        writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    command.get_subcommands().try_for_each(|command| subsection(command, out))
}

pub fn render(command: Command, out: &mut Vec<u8>) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    command.get_subcommands().try_for_each(|command| subsection(command, out))?;
    writeln!(
        out,
        ".SH EXIT STATUS\n0 when done, 1 on a failure, and 2 for a bad profile or bad arguments."
    )?;
    page.render_version_section(out)
}
