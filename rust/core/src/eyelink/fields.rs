//! The fields of one sample line.

const POWERS_OF_TEN: [f64; 16] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];
/// What the tracker stores for a lost value, and some converters print.
const LOST_MARKS: [f64; 2] = [1e8, -32768.0];

pub fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte <= b' ').filter(|f| !f.is_empty())
}

/// A finite number, with a decimal point or comma.
#[inline]
pub fn number(field: &[u8]) -> Option<f64> {
    let unsigned = field.strip_prefix(b"-").unwrap_or(field);
    let (mut mantissa, mut digits, mut before_mark) = (0u64, 0, None);
    for &byte in unsigned {
        match byte {
            b'0'..=b'9' if digits < 15 => {
                mantissa = 10 * mantissa + u64::from(byte - b'0');
                digits += 1;
            }
            b'.' | b',' if before_mark.is_none() => before_mark = Some(digits),
            _ => return unusual_number(field),
        }
    }
    // Both operands are exact, so the quotient is correctly rounded.
    let size = mantissa as f64 / POWERS_OF_TEN[digits - before_mark.unwrap_or(digits)];
    (digits > 0).then_some(if unsigned.len() < field.len() {
        -size
    } else {
        size
    })
}

#[cold]
fn unusual_number(field: &[u8]) -> Option<f64> {
    let parsed: f64 = str::from_utf8(field).ok()?.replace(',', ".").parse().ok()?;
    (parsed.abs() < 1e16).then_some(parsed)
}

/// A measurement, which is NaN where it was lost.
#[inline]
pub fn value(field: &[u8]) -> Option<f64> {
    match number(field) {
        Some(found) if !LOST_MARKS.contains(&found) => Some(found),
        Some(_) => Some(f64::NAN),
        None => (field == b"." || field.eq_ignore_ascii_case(b"nan")).then_some(f64::NAN),
    }
}

/// The warning flags: three characters for one eye, five for two.
pub fn is_flags(field: &[u8]) -> bool {
    matches!(field.len(), 3 | 5)
        && field.iter().all(|&c| c == b'.' || c.is_ascii_alphabetic())
        && !field.eq_ignore_ascii_case(b"nan")
}

/// Whether a file's unterminated `last` sample line stops short of the one `before` it.
pub fn is_cut_short(last: &[u8], before: &[u8]) -> bool {
    let shape = |line| {
        let tail = fields(line).last().unwrap_or_default();
        let from_mark = tail.iter().skip_while(|c| !b".,".contains(c)).count();
        (fields(line).count(), from_mark)
    };
    shape(last) < shape(before)
}
