//! The `traceparent` header of W3C Trace Context.

use std::fmt;

/// A span, as another program's parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TraceParent {
    /// The trace's id.
    pub trace: u128,
    /// The span's id.
    pub span: u64,
    /// Whether its writer records the trace.
    pub sampled: bool,
}

impl TraceParent {
    /// The header's name.
    pub const HEADER: &str = "traceparent";

    /// Reads a header's value, unless it is not valid. A later version may have more fields.
    pub fn parse(value: &[u8]) -> Option<Self> {
        let mut fields = value.trim_ascii().split(|byte| *byte == b'-');
        let mut number = |digits: usize| {
            let field = fields.next().filter(|field| field.len() == digits)?;
            field.iter().try_fold(0, |number: u128, digit| match digit {
                b'0'..=b'9' => Some(number << 4 | u128::from(digit - b'0')),
                b'a'..=b'f' => Some(number << 4 | u128::from(digit - b'a' + 10)),
                _ => None,
            })
        };
        let (version, trace, span, flags) = (number(2)?, number(32)?, number(16)? as u64, number(2)?);
        let valid = version != 0xff && trace != 0 && span != 0 && (version > 0 || fields.next().is_none());
        valid.then_some(Self { trace, span, sampled: flags & 1 == 1 })
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "00-{:032x}-{:016x}-{:02x}", self.trace, self.span, u8::from(self.sampled))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_and_nothing_shorter_is() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let trace = random.u128(1..) >> random.u32(..64) | 1;
            let parent = TraceParent { trace, span: random.u64(1..), sampled: random.bool() };
            let text = parent.to_string();
            assert_eq!(TraceParent::parse(text.as_bytes()), Some(parent));
            assert_eq!(TraceParent::parse(&text.as_bytes()[..random.usize(..text.len())]), None);
        }
    }

    #[test]
    fn it_follows_the_rules_on_versions_digits_and_zeros() {
        let (trace, span) = ("ab".repeat(16), "cd".repeat(8));
        let sampled = |text: String| TraceParent::parse(text.as_bytes()).map(|parent| parent.sampled);
        assert_eq!(sampled(format!(" 00-{trace}-{span}-03\r\n")), Some(true));
        assert_eq!(sampled(format!("01-{trace}-{span}-02-more")), Some(false));
        assert_eq!(sampled(format!("00-{trace}-{span}-01-more")), None);
        assert_eq!(sampled(format!("ff-{trace}-{span}-01")), None);
        assert_eq!(sampled(format!("00-{}-{span}-01", trace.to_uppercase())), None);
        assert_eq!(sampled(format!("00-{:032}-{span}-01", 0)), None);
        assert_eq!(sampled(format!("00-{trace}-{:016}-01", 0)), None);
    }
}
