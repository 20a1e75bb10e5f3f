//! Decimals: a big-endian two's complement integer, and the number of its digits that come after the point.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::num_traits::Zero;

use crate::avro::wire::{Input, put_bytes, put_long};
use crate::error::Fault;

/// Changing the base takes quadratic time.
const MAX_DIGITS: usize = 1000;
/// What that many digits take.
const MAX_BYTES: usize = 416;
const TOO_LONG: &str = "it has more than 1,000 digits";

pub(super) fn text(bytes: &[u8], scale: i64) -> Result<String, Fault> {
    // A `fixed` may be much wider than its number.
    let padding = bytes.windows(2).take_while(|pair| pair[0] == pair[1] && matches!(pair[0], 0 | 0xff)).count();
    let bytes = &bytes[padding..];
    let mut text = match bytes {
        [first, rest @ ..] if rest.len() < 16 => {
            let number = rest.iter().fold(i128::from(*first as i8), |number, &byte| number << 8 | i128::from(byte));
            itoa::Buffer::new().format(number).to_owned()
        }
        _ if bytes.len() <= MAX_BYTES + 1 => BigInt::from_signed_bytes_be(bytes).to_string(),
        _ => return Err(Fault::new(format_args!("a decimal cannot be read: {TOO_LONG}"))),
    };
    match usize::try_from(scale) {
        Ok(0) => {}
        Ok(scale @ ..=MAX_DIGITS) => {
            let sign = usize::from(text.starts_with('-'));
            text.insert_str(sign, &"0".repeat((sign + scale + 1).saturating_sub(text.len())));
            text.insert(text.len() - scale, '.');
        }
        _ => text = format!("{text}e{}", -scale),
    }
    Ok(text)
}

/// A `big-decimal` holds its scale after its digits.
pub(super) fn big_text(bytes: &[u8]) -> Result<String, Fault> {
    let mut input = Input(bytes);
    text(input.bytes()?, input.int()?.into())
}

pub(super) fn bytes(text: &str, precision: usize, scale: usize, size: Option<usize>) -> Result<Vec<u8>, &'static str> {
    let (digits, own_scale) = parse(text)?.normalized().into_bigint_and_scale();
    let zeros = if digits.is_zero() { 0 } else { scale as i128 - i128::from(own_scale) };
    let length = digits.magnitude().to_string().len() as i128 + zeros;
    if zeros < 0 {
        return Err("it has too many digits after the point; round it first");
    } else if length > precision as i128 {
        return Err("it has too many digits");
    } else if length > MAX_DIGITS as i128 {
        return Err(TOO_LONG);
    }
    let unscaled = digits * BigInt::from(10).pow(zeros as u32);
    let mut bytes = unscaled.to_signed_bytes_be();
    if let Some(size) = size {
        let padding = size.checked_sub(bytes.len()).ok_or("it has too many digits")?;
        bytes.splice(..0, std::iter::repeat_n(if unscaled.sign() == Sign::Minus { 0xff } else { 0 }, padding));
    }
    Ok(bytes)
}

pub(super) fn big_bytes(text: &str) -> Result<Vec<u8>, &'static str> {
    let number = parse(text)?;
    if number.digits() > MAX_DIGITS as u64 {
        return Err(TOO_LONG);
    }
    let ((digits, scale), mut bytes) = (number.into_bigint_and_scale(), Vec::new());
    put_bytes(&digits.to_signed_bytes_be(), &mut bytes);
    put_long(scale, &mut bytes);
    Ok(bytes)
}

fn parse(text: &str) -> Result<BigDecimal, &'static str> {
    if text.len() > 3 * MAX_DIGITS {
        return Err(TOO_LONG);
    }
    let number: BigDecimal = text.parse().map_err(|_| "it is not a number such as 1234.56")?;
    i32::try_from(number.fractional_digit_count()).map(|_| number).map_err(|_| TOO_LONG)
}
