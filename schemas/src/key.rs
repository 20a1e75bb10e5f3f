//! Canonical keys: the same bytes whatever the value's format or Rust type.

use potok_config::FieldPath;
use serde::Serialize;

use crate::scalar::{self, Lists, Miss, Scalar};

/// Appends the key in `field`: text as UTF-8, integers and booleans as they are printed, bytes as they are, and unit
/// variants by name. On error `out` is as before.
///
/// Returns false if the whole value is `None`. A missing, null, float or composite field is an error that names it.
#[inline]
pub fn key_of<T: Serialize + ?Sized>(value: &T, field: &FieldPath, out: &mut Vec<u8>) -> Result<bool, String> {
    let start = out.len();
    let found = scalar::find(value, field.segments(), Lists::BytesUnlessEmpty, |key| {
        if let Scalar::Float(_) | Scalar::Double(_) = key {
            return Err(Miss::refused("is a float; a key is text, an integer, a boolean or bytes"));
        }
        key.append(out);
        Ok(())
    });
    match found {
        Ok(()) => Ok(true),
        Err(Miss::Tombstone) => Ok(false),
        Err(miss) => {
            out.truncate(start);
            Err(format!("the key field `{field}` {miss}"))
        }
    }
}
