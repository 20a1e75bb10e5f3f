//! Avro's longs and strings, which are all that the ledger's records have. Reading panics on bad data.

/// The length of Confluent's framing.
pub const FRAME: usize = 5;

/// Appends the framing of a record with this schema.
#[inline]
pub fn put_frame(out: &mut Vec<u8>, schema_id: u32) {
    out.push(0);
    out.extend_from_slice(&schema_id.to_be_bytes());
}

/// Takes a long off the front.
#[inline]
pub fn take_long(bytes: &mut &[u8]) -> i64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    let zigzag = bytes[..length].iter().rev().fold(0, |n, byte| n << 7 | u64::from(byte & 0x7f));
    *bytes = &bytes[length..];
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

/// Appends a long.
#[inline]
pub fn put_long(out: &mut Vec<u8>, n: i64) {
    let mut zigzag = ((n << 1) ^ (n >> 63)) as u64;
    while zigzag > 0x7f {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

/// Takes a string or bytes off the front.
#[inline]
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length = take_long(bytes) as usize;
    bytes.split_off(..length).unwrap()
}

/// Appends a string or bytes.
#[inline]
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_long(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

/// Appends a `Balance`: the account, and then the balance, the payments, the last payment and its time.
#[inline]
pub fn put_balance(out: &mut Vec<u8>, account: &[u8], numbers: [i64; 4]) {
    put_bytes(out, account);
    numbers.into_iter().for_each(|n| put_long(out, n));
}
