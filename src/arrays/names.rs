//! The names of arrays and files.

use std::cmp::Ordering;

/// Compares runs of digits as numbers, so that `layer2` comes before `layer10`.
pub fn numeric_order(a: &str, b: &str) -> Ordering {
    /// A number sorts where its digits would: by its length, then by its digits.
    fn keys(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
            if !run[0].is_ascii_digit() {
                return (run[0].to_ascii_lowercase(), 0, &run[..0]);
            }
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (b'0', digits.len(), digits)
        })
    }
    keys(a).cmp(keys(b)).then_with(|| a.cmp(b))
}

/// The first few of `items`, for a message.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(8).map(|item| item.to_string()).collect();
    match items.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(super) fn joined(parent: &str, separator: char, child: &str) -> String {
    let child: String = child.chars().take(200).collect();
    if parent.is_empty() { child } else { format!("{parent}{separator}{child}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_as_numbers() {
        let sorted = ["2.w", "11.w", "dense/k", "dense_1/k", "l_2_b", "L_03_a", "l_10_a"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| numeric_order(a, b));
        assert_eq!(names, sorted);
    }
}
