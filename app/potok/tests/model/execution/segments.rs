//! Pipeline types and segments that work on text.

use potok::execution::*;
use potok::prelude::*;
use serde::Deserialize;
use serde_json::Value;

fn before_colon(text: &str) -> &str {
    text.split(':').next().unwrap_or_default()
}

/// Edits a text.
///
/// Its subject is what comes before a colon.
#[pipeline_type(input = String, result = String, subject = |text| before_colon(text))]
pub(super) struct Edit;

#[pipeline_type(input = String, reading, subject = |text| before_colon(text))]
pub(super) struct Review;

#[pipeline_type(input = u64, reading)]
struct Tally;

#[derive(Deserialize)]
struct Take;

#[segment]
impl Start for Take {
    fn start(&self, input: Value, _: &mut Run) -> Result<Value> {
        Ok(input)
    }
}

#[derive(Deserialize)]
struct Give;

#[segment]
impl Finish<Edit> for Give {
    fn finish(&self, text: Draft<String>, _: &mut Run) -> Result<String> {
        Ok(text.apply())
    }
}

#[derive(Deserialize)]
struct End;

#[segment]
impl Finish for End {
    fn finish(&self, _: Draft<Value>, _: &mut Run) -> Result<Value> {
        Ok(Value::Null)
    }
}

#[derive(Deserialize)]
struct Append {
    text: String,
}

/// Adds `text` at the end.
#[segment]
impl Change<Edit> for Append {
    fn change(&self, record: &mut String, _: &mut Run) -> Result {
        record.push_str(&self.text);
        Ok(())
    }
}

#[derive(Deserialize)]
struct Replace {
    text: Value,
}

#[segment]
impl Change for Replace {
    fn change(&self, record: &mut Value, _: &mut Run) -> Result {
        record.clone_from(&self.text);
        Ok(())
    }
}

#[derive(Deserialize)]
struct Forbid {
    text: String,
}

#[segment(types(Edit, Review))]
impl<T: PipelineType<Record = String>> Inspect<T> for Forbid {
    fn inspect(&self, record: &Draft<String>, _: &mut Run) -> Result {
        if record.contains(&self.text) { Err(Error::bad_record("it is forbidden")) } else { Ok(()) }
    }
}

#[derive(Deserialize)]
struct Tell;

#[segment]
impl Inspect for Tell {
    fn inspect(&self, record: &Draft<Value>, run: &mut Run) -> Result {
        let (now, key) = (&**record, run.at().key_text().unwrap_or_default());
        run.note(format!("{key} {} {now} {}", record.original(), run.trail().join(" ")))
    }
}

#[derive(Deserialize)]
struct Words;

#[segment]
impl ChangingConnector<Edit> for Words {
    type Connected = Edit;
    type Inputs = Vec<String>;

    fn inputs(&self, text: &Draft<String>, _: &mut Run) -> Result<Vec<String>> {
        Ok(text.split_whitespace().map(str::to_owned).collect())
    }

    fn merge(&self, text: &mut String, words: Vec<String>, _: &mut Run) -> Result {
        *text = words.join(" ");
        Ok(())
    }
}

#[derive(Deserialize)]
struct Submit;

#[segment]
impl Connector for Submit {
    type Connected = Review;
    type Inputs = Option<String>;

    fn inputs(&self, record: &Draft<Value>, _: &mut Run) -> Result<Option<String>> {
        Ok(record.as_str().map(str::to_owned))
    }
}

/// A service that knows a number, or is down.
pub(super) struct Oracle(pub(super) &'static str);

#[derive(Deserialize)]
struct Ask;

#[segment]
impl Change<Edit> for Ask {
    fn change(&self, text: &mut String, run: &mut Run) -> Result {
        let oracle = run.service::<Oracle>("oracle")?;
        *text = run.wait(async { Ok(oracle.0.parse::<u8>()?) })?.to_string();
        Ok(())
    }
}
