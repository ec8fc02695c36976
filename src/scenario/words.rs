//! Counts as people read them.

/// A whole number with thousands separated: `10,000`.
pub fn count(number: u64) -> String {
    grouped(&number.to_string())
}

/// `digits` with thousands separated.
pub fn grouped(digits: &str) -> String {
    match digits.len() {
        ..=3 => digits.into(),
        length => format!("{},{}", grouped(&digits[..length - 3]), &digits[length - 3..]),
    }
}

/// `1 test`, `2 tests`, `2 processes`.
pub fn plural(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}
