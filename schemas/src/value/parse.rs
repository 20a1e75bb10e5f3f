//! JSON to a value. serde_json would round a number before a visitor sees it, so this finds the tokens itself, and
//! leaves escapes and the wording of errors to serde_json.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::fields::Gathered;
use super::{Decimal, Fields, Value};
use crate::{CodecError, json};

/// As deep as serde_json goes.
const MAX_DEPTH: u32 = 127;

pub(super) fn json(text: &str) -> Result<Value, CodecError> {
    let mut parser = Parser { text, at: 0, cause: None };
    match parser.value(0) {
        Some(value) if parser.token().is_none() => Ok(value),
        _ => Err(parser.error()),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// What is wrong, if it is not the syntax.
    cause: Option<String>,
}

impl<'a> Parser<'a> {
    #[cold]
    fn error(self) -> CodecError {
        match (serde_json::from_str::<IgnoredAny>(self.text), self.cause) {
            (Err(error), _) => json::unreadable("", &error),
            (_, cause) => CodecError::Bad(cause.unwrap_or_else(|| "it is not JSON".to_owned())),
        }
    }

    #[cold]
    fn refuse<T>(&mut self, cause: impl ToString) -> Option<T> {
        self.cause = Some(cause.to_string());
        None
    }

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next byte that is no white space, which stays unread.
    #[inline(always)]
    fn token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Reads the next token if it is this one.
    #[inline(always)]
    fn takes(&mut self, token: u8) -> bool {
        let found = self.token() == Some(token);
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn value(&mut self, depth: u32) -> Option<Value> {
        match self.token()? {
            b'"' => Some(Value::Text(self.string()?.into())),
            b'-' | b'0'..=b'9' => self.number(),
            b'{' | b'[' if depth == MAX_DEPTH => self.refuse(format_args!("it is nested more than {MAX_DEPTH} deep")),
            b'{' => self.object(depth + 1),
            b'[' => self.array(depth + 1),
            b't' => self.word("true", Value::Bool(true)),
            b'f' => self.word("false", Value::Bool(false)),
            _ => self.word("null", Value::Null),
        }
    }

    fn word(&mut self, word: &str, value: Value) -> Option<Value> {
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found.then_some(value)
    }

    fn object(&mut self, depth: u32) -> Option<Value> {
        self.at += 1;
        let mut fields = Gathered::new();
        while !self.takes(b'}') {
            if !(fields.is_empty() || self.takes(b',')) || self.token()? != b'"' {
                return None;
            }
            let name = self.string()?;
            self.takes(b':').then_some(())?;
            fields.push((name, self.value(depth)?));
        }
        Fields::gather(&mut fields).map_or_else(|fault| self.refuse(fault), |fields| Some(fields.into()))
    }

    fn array(&mut self, depth: u32) -> Option<Value> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.takes(b']') {
            (items.is_empty() || self.takes(b',')).then_some(())?;
            items.push(self.value(depth)?);
        }
        Some(items.into())
    }

    /// Starts at the opening quote.
    #[inline(always)]
    fn string(&mut self) -> Option<Cow<'a, str>> {
        let start = self.at + 1;
        let end = start + plain_length(&self.text.as_bytes()[start..]);
        if *self.text.as_bytes().get(end)? != b'"' {
            return self.escaped();
        }
        self.at = end + 1;
        self.text.get(start..end).map(Cow::Borrowed)
    }

    #[inline(never)]
    fn escaped(&mut self) -> Option<Cow<'a, str>> {
        let mut strings = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter::<String>();
        let text = strings.next()?.map_or_else(|_| self.refuse("a string has half of a surrogate pair"), Some)?;
        self.at += strings.byte_offset();
        Some(Cow::Owned(text))
    }

    #[inline(always)]
    fn number(&mut self) -> Option<Value> {
        let (start, is_negative) = (self.at, self.peek()? == b'-');
        self.at += usize::from(is_negative);
        let (leads_with_zero, mut whole, first) = (self.peek()? == b'0', 0_i64, self.at);
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            whole = whole.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            self.at += 1;
        }
        let length = self.at - first;
        if length == 0 || (leads_with_zero && length > 1) {
            return None;
        }
        if length <= 18 && !matches!(self.peek(), Some(b'.' | b'e' | b'E')) {
            return Some(Value::Int(if is_negative { -whole } else { whole }));
        }
        self.long_number(start)
    }

    /// Goes on after the digits before the point.
    fn long_number(&mut self, start: usize) -> Option<Value> {
        let whole = self.at;
        if self.peek() == Some(b'.') {
            self.at += 1;
            self.digits()?;
        }
        if let Some(b'e' | b'E') = self.peek() {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), Some(b'+' | b'-')));
            self.digits()?;
        }
        let text = &self.text[start..self.at];
        let integer = if self.at == whole { text.parse().ok() } else { None };
        Some(integer.map_or_else(|| Decimal::spelt(text).into(), Value::Int))
    }

    fn digits(&mut self) -> Option<()> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        (count > 0).then_some(())
    }
}

/// How many bytes come before the first quote, backslash or control character. It tests eight at once.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let ends = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if ends & (ONES << 7) != 0 {
            return 8 * index + (ends & (ONES << 7)).trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}
