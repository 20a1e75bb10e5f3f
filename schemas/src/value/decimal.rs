//! Exact numbers that keep their spelling.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::num_traits::{ToPrimitive, Zero};
use bigdecimal::{BigDecimal, RoundingMode};

use super::Text;

/// The most digits that arithmetic takes or gives, on each side of the point. Its time is quadratic.
const MOST_DIGITS: i64 = 1_000;
/// What 64 bits always hold.
const SMALL_DIGITS: u8 = 18;
/// The least significant digits of a quotient.
const QUOTIENT_DIGITS: i64 = 16;

/// An exact number, which is written as it was read: `1.10` stays so. Arithmetic gives `None` past 1,000 digits.
#[derive(Clone)]
pub struct Decimal(Form);

#[derive(Clone)]
enum Form {
    /// The number times ten to the `scale`, which is at most [`SMALL_DIGITS`].
    Small { units: i64, scale: u8 },
    /// A JSON number that `Small` would spell differently, or cannot hold.
    Spelt(Arc<str>),
}

impl Decimal {
    /// `text` is a JSON number.
    #[inline]
    pub(crate) fn spelt(text: &str) -> Decimal {
        let small = || {
            let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
            let (mut units, mut scale) = (0_i64, 0);
            for (at, &byte) in digits.iter().enumerate() {
                match byte {
                    b'0'..=b'9' => units = units.checked_mul(10)?.checked_add(i64::from(byte - b'0'))?,
                    b'.' => scale = u8::try_from(digits.len() - at - 1).ok().filter(|scale| *scale <= SMALL_DIGITS)?,
                    _ => return None,
                }
            }
            let is_negative = digits.len() < text.len();
            (units != 0 || !is_negative)
                .then_some(Form::Small { units: if is_negative { -units } else { units }, scale })
        };
        Decimal(small().unwrap_or_else(|| Form::Spelt(text.into())))
    }

    /// The number with the fewest digits that stands for a finite double.
    pub fn from_f64(number: f64) -> Option<Decimal> {
        number.is_finite().then(|| Decimal::spelt(&compact_str::format_compact!("{number:?}")))
    }

    fn of_big(number: &BigDecimal) -> Option<Decimal> {
        is_modest(number).then(|| Decimal::spelt(&number.to_plain_string()))
    }

    fn of_units(units: i128, scale: u8) -> Option<Decimal> {
        match i64::try_from(units) {
            Ok(units) if scale <= SMALL_DIGITS => Some(Decimal(Form::Small { units, scale })),
            _ => Decimal::of_big(&BigDecimal::new(units.into(), scale.into())),
        }
    }

    fn big(&self) -> Option<BigDecimal> {
        match &self.0 {
            Form::Small { units, scale } => Some(BigDecimal::new((*units).into(), (*scale).into())),
            Form::Spelt(text) => parse(text),
        }
    }

    /// Both in units of the finer scale, if both are small.
    #[inline]
    fn aligned(&self, other: &Decimal) -> Option<(i128, i128, u8)> {
        let (&Form::Small { units: a, scale: of_a }, &Form::Small { units: b, scale: of_b }) = (&self.0, &other.0)
        else {
            return None;
        };
        let scale = of_a.max(of_b);
        let widen = |units: i64, from: u8| i128::from(units) * i128::from(10_i64.pow((scale - from).into()));
        Some((widen(a, of_a), widen(b, of_b), scale))
    }

    /// Its spelling, which is a JSON number.
    pub fn digits(&self) -> Text {
        match self.0 {
            Form::Spelt(ref text) => Text::new(text),
            Form::Small { units, scale } => {
                let (mut buffer, scale) = (itoa::Buffer::new(), usize::from(scale));
                let digits = buffer.format(units.unsigned_abs());
                let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
                let mut text = Text::new(if units < 0 { "-" } else { "" });
                text.push_str(if whole.is_empty() { "0" } else { whole });
                if scale > 0 {
                    text.push('.');
                    text.extend(std::iter::repeat_n('0', scale - fraction.len()));
                    text.push_str(fraction);
                }
                text
            }
        }
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        self.digits().parse().unwrap_or(f64::NAN)
    }

    /// The number without its fraction, if that fits.
    pub fn truncated(&self) -> Option<i64> {
        match self.0 {
            Form::Small { units, scale } => Some(units / 10_i64.pow(scale.into())),
            Form::Spelt(_) => self.big()?.with_scale_round(0, RoundingMode::Down).to_i64(),
        }
    }

    /// Orders two by their values.
    #[inline]
    pub fn compare(&self, other: &Decimal) -> Option<Ordering> {
        if let Some((a, b, _)) = self.aligned(other) {
            return Some(a.cmp(&b));
        }
        let same = || (self.digits() == other.digits()).then_some(Ordering::Equal);
        self.big().zip(other.big()).map(|(a, b)| a.cmp(&b)).or_else(same)
    }

    /// The sum, with the finer scale of the two.
    #[inline]
    pub fn checked_add(&self, other: &Decimal) -> Option<Decimal> {
        match self.aligned(other) {
            Some((a, b, scale)) => Decimal::of_units(a + b, scale),
            None => self.in_finer_scale(other, |a, b| a + b),
        }
    }

    /// The difference, with the finer scale of the two.
    pub fn checked_sub(&self, other: &Decimal) -> Option<Decimal> {
        match self.aligned(other) {
            Some((a, b, scale)) => Decimal::of_units(a - b, scale),
            None => self.in_finer_scale(other, |a, b| a - b),
        }
    }

    /// The remainder, with the sign of `self`; `None` if `other` is zero.
    pub fn checked_rem(&self, other: &Decimal) -> Option<Decimal> {
        other.big().filter(|other| !other.is_zero()).and_then(|_| self.in_finer_scale(other, |a, b| a % b))
    }

    fn in_finer_scale(&self, other: &Decimal, combine: fn(BigInt, BigInt) -> BigInt) -> Option<Decimal> {
        let (a, b) = (self.big()?, other.big()?);
        let scale = a.fractional_digit_count().max(b.fractional_digit_count());
        let units = |number: BigDecimal| number.with_scale(scale).into_bigint_and_scale().0;
        Decimal::of_big(&BigDecimal::new(combine(units(a), units(b)), scale))
    }

    /// The product, whose scale is the sum of theirs.
    #[inline]
    pub fn checked_mul(&self, other: &Decimal) -> Option<Decimal> {
        if let (&Form::Small { units: a, scale: of_a }, &Form::Small { units: b, scale: of_b }) = (&self.0, &other.0) {
            return Decimal::of_units(i128::from(a) * i128::from(b), of_a + of_b);
        }
        let ((a, of_a), (b, of_b)) = (self.big()?.into_bigint_and_scale(), other.big()?.into_bigint_and_scale());
        Decimal::of_big(&BigDecimal::new(a * b, of_a + of_b))
    }

    /// The quotient, rounded to at least 16 digits and the scale of `self`; `None` if `other` is zero.
    pub fn checked_div(&self, other: &Decimal) -> Option<Decimal> {
        let (a, b) = (self.big()?, other.big().filter(|other| !other.is_zero())?);
        let least = a.fractional_digit_count().max(0);
        let scale = least.max(QUOTIENT_DIGITS - magnitude(&a) + magnitude(&b));
        let (divisor, of_divisor) = b.into_bigint_and_scale();
        // With one digit more, cut off, the rounding is that of the true quotient.
        let wide = (scale + 1 + of_divisor).max(a.fractional_digit_count());
        let cut = BigDecimal::new(a.with_scale(wide).into_bigint_and_scale().0 / divisor, wide - of_divisor);
        let quotient = cut.with_scale_round(scale, RoundingMode::HalfUp).normalized();
        Decimal::of_big(&quotient.with_scale(quotient.fractional_digit_count().max(least)))
    }

    /// The number with exactly this many digits after the point. A half goes away from zero.
    pub fn rounded(&self, places: u16) -> Option<Decimal> {
        let number = self.big().filter(|_| i64::from(places) <= MOST_DIGITS)?;
        Decimal::of_big(&number.with_scale_round(places.into(), RoundingMode::HalfUp))
    }
}

/// The number of digits before the point, which is negative for 0.01.
fn magnitude(number: &BigDecimal) -> i64 {
    (number.digits() as i64).saturating_sub(number.fractional_digit_count())
}

fn is_modest(number: &BigDecimal) -> bool {
    magnitude(number) <= MOST_DIGITS && number.fractional_digit_count() <= MOST_DIGITS
}

fn parse(text: &str) -> Option<BigDecimal> {
    let is_short = text.len() as i64 <= 3 * MOST_DIGITS;
    let is_plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E'));
    (is_short && is_plain).then(|| text.parse().ok()).flatten().filter(is_modest)
}

impl From<i64> for Decimal {
    #[inline]
    fn from(units: i64) -> Decimal {
        Decimal(Form::Small { units, scale: 0 })
    }
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Decimal, &'static str> {
        parse(text).as_ref().and_then(Decimal::of_big).ok_or("it is not a number such as 1234.56")
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.digits())
    }
}
