//! Dead letters.

use potok_core::Failure;
use potok_runtime::letters::{LetterId, LetterView, Letters, NO_SUCH_LETTER, Ordered, Posted, check_origin_name};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;

use super::Operator;
use crate::Refusal;

/// The most JSON for a key in a page; and for the key, the value or the headers of one letter.
const MOST_IN_PAGE: usize = 1 << 10;
const MOST_ALONE: usize = 1 << 20;

/// A dead letter in its topic.
#[derive(Debug, Serialize, ToSchema)]
pub struct Letter {
    /// `PARTITION:OFFSET`.
    pub id: String,
    /// When it was written.
    pub at: i64,
    /// Whether its replay has been ordered.
    pub replayed: bool,
    /// What failed, and why.
    #[serde(flatten)]
    pub view: LetterView,
    /// Whether the key or the value is only the beginning of its JSON, as text; or headers are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shortened: bool,
}

impl Letter {
    fn new(posted: &Posted<'_>, view: LetterView) -> Self {
        Self { id: posted.id.to_string(), at: posted.at, replayed: posted.replayed, view, shortened: false }
    }

    fn shorten(mut self, most: usize) -> Self {
        let LetterView { key, value, headers, .. } = &mut self.view;
        for json in std::iter::once(key).chain(value).filter(|json| json.get().len() > most) {
            let beginning: Box<RawValue> =
                to_raw_value(&json.get()[..json.get().floor_char_boundary(most)]).expect("text is plain data");
            (*json, self.shortened) = (beginning, true);
        }
        let mut size = 0;
        headers.retain(|[name, value]| {
            size += name.get().len() + value.get().len();
            size <= most
        });
        self.shortened |= size > most;
        self
    }
}

/// Some of the dead letters.
#[derive(Debug, Serialize, ToSchema)]
pub struct LetterPage {
    /// The latest of each partition first.
    pub letters: Vec<Letter>,
    /// The `before` of the next page, if there may be one.
    pub next: Option<String>,
}

/// An order to set a record aside.
#[derive(Debug, Serialize, ToSchema)]
pub struct SetAside {
    /// The control version that has it.
    pub version: u64,
    /// The record, timer or visit.
    pub set_aside: String,
}

fn missing_or(failure: Failure, otherwise: fn(Failure) -> Refusal) -> Refusal {
    match failure {
        Failure::Stop(cause) if cause.starts_with(NO_SUCH_LETTER) => Refusal::Missing(cause),
        failure => otherwise(failure),
    }
}

impl Operator {
    fn letters(&self) -> Result<Letters, Failure> {
        self.log.cluster_id()?;
        Letters::open(self.plan.clone(), self.log.clone())
    }

    /// Visits the letters of these ids, whole; or with none every letter, without its value and headers.
    pub fn each_letter<E: From<Failure>>(
        &self,
        ids: &[LetterId],
        mut visit: impl FnMut(Letter) -> Result<(), E>,
    ) -> Result<(), E> {
        self.letters()?.each(ids, |posted| {
            let letter = &posted.letter;
            let view = if ids.is_empty() { LetterView::brief(letter) } else { LetterView::whole(&self.plan, letter) };
            visit(Letter::new(&posted, view))
        })
    }

    /// One letter, whole unless it is very large.
    pub fn letter(&self, id: LetterId) -> Result<Letter, Refusal> {
        let mut found = None;
        let keep = |letter: Letter| {
            found = Some(letter.shorten(MOST_ALONE));
            Ok(())
        };
        self.each_letter(&[id], keep).map_err(|failure| missing_or(failure, Refusal::from))?;
        Ok(found.expect("an id that names no letter is refused"))
    }

    /// Up to `most` letters that lie before a place. Those that were replayed are left out, unless `all` are wanted.
    pub fn letter_page(&self, before: Option<LetterId>, most: usize, all: bool) -> Result<LetterPage, Refusal> {
        let view = |posted: Posted<'_>| Letter::new(&posted, LetterView::brief(&posted.letter)).shorten(MOST_IN_PAGE);
        let (letters, next) = self.letters()?.latest(before, most, all, view)?;
        Ok(LetterPage { letters, next: next.map(|next| next.to_string()) })
    }

    /// Orders the replay of these letters, or with none of all.
    pub fn replay(&self, ids: &[LetterId]) -> Result<Ordered, Refusal> {
        self.letters()?.replay(ids).map_err(|failure| missing_or(failure, Refusal::of_change))
    }

    /// Lets the record, timer or visit of this name go to the dead letters if it is bad.
    pub fn set_aside(&self, origin: &str) -> Result<SetAside, Refusal> {
        check_origin_name(&self.plan, origin).map_err(Refusal::Invalid)?;
        let version = self.letters()?.set_aside(origin).map_err(Refusal::of_change)?;
        Ok(SetAside { version, set_aside: origin.to_owned() })
    }
}
