//! The types of well-known crates that serde shows as plain text.

#[derive(Clone, Copy)]
pub(crate) enum Library {
    Uuid,
    Decimal,
    Date,
    TimeOfDay,
    LocalTime,
    Instant,
    Span,
}

impl Library {
    /// Goes by the crate and the type's own name, since the modules between them are private.
    pub(crate) fn of(rust: &str) -> Option<Library> {
        let path = rust.split('<').next()?;
        Some(match (path.split("::").next()?, path.rsplit("::").next()?) {
            ("uuid", "Uuid") => Library::Uuid,
            ("rust_decimal", "Decimal") | ("bigdecimal", "BigDecimal") => Library::Decimal,
            ("jiff", "Date") | ("chrono", "NaiveDate") => Library::Date,
            ("jiff", "Time") | ("chrono", "NaiveTime") => Library::TimeOfDay,
            ("jiff", "DateTime") | ("chrono", "NaiveDateTime") => Library::LocalTime,
            ("jiff", "Timestamp") | ("chrono", "DateTime") => Library::Instant,
            ("jiff", "Span") => Library::Span,
            _ => return None,
        })
    }

    /// Text that the type takes.
    pub(super) fn sample(self) -> &'static str {
        match self {
            Library::Uuid => "00000000-0000-0000-0000-000000000001",
            Library::Decimal => "1",
            Library::Date => "2000-01-01",
            Library::TimeOfDay => "00:00:00",
            Library::LocalTime => "2000-01-01T00:00:00",
            Library::Instant => "2000-01-01T00:00:00Z",
            Library::Span => "P1D",
        }
    }
}
