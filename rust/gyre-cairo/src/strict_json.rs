//! stwo-cairo's files name no version, and each revision has other fields. So a file is read whole,
//! and one that has the right outline but other contents is called another revision's.

use serde::de::DeserializeOwned;

/// The start of a message.
pub fn of_another_revision(kind: &str) -> String {
    format!("it is a {kind} of another revision of stwo-cairo than 1.3.0, or has been edited")
}

/// Unlike serde, it refuses a key that the type does not have.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let (mut json, mut unknown) = (serde_json::Deserializer::from_str(text), None);
    let value = serde_ignored::deserialize(&mut json, |key| {
        unknown.get_or_insert_with(|| key.to_string().replace("?.", ""));
    });
    match unknown {
        Some(key) => Err(format!("the key `{key}` is unknown")),
        None => {
            value.and_then(|value| json.end().map(|()| value)).map_err(|error| error.to_string())
        }
    }
}
