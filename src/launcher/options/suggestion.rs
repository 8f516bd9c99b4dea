//! Picks the name that a misspelt one was most likely meant to be.

/// The closest of `names`, unless even that differs in more than about a quarter of its characters.
pub fn nearest(typed: &str, names: impl Iterator<Item = String>) -> Option<String> {
    let allowed = typed.trim_start_matches("-XX:").len().div_ceil(4);
    names
        .filter(|name| name.len().abs_diff(typed.len()) <= allowed)
        .map(|name| (distance(typed.as_bytes(), name.as_bytes()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// How many insertions, deletions and replacements turn one text into the other, ignoring case.
fn distance(left: &[u8], right: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=right.len()).collect();
    for (index, left_byte) in left.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], index + 1);
        for (column, right_byte) in right.iter().enumerate() {
            let replaced = diagonal + usize::from(!left_byte.eq_ignore_ascii_case(right_byte));
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1).min(row[column] + 1);
        }
    }
    row[right.len()]
}
