//! Counts the cases that had each feature.

use std::fmt;

const FEATURES_PER_LINE: usize = 3;

/// Features' names, each with whether a case has it.
#[derive(Default)]
pub struct Features(Vec<(String, bool)>);

impl Features {
    pub fn add(&mut self, name: impl Into<String>, is_present: bool) {
        self.0.push((name.into(), is_present));
    }

    pub fn append(&mut self, others: Features) {
        self.0.extend(others.0);
    }

    pub fn has_all(&self, names: &[&str]) -> bool {
        names.iter().all(|&name| self.0.iter().any(|(own, is_present)| own == name && *is_present))
    }
}

#[derive(Default)]
pub struct Coverage {
    counts: Vec<(String, usize)>,
}

impl Coverage {
    pub fn record(&mut self, features: Features) {
        for (name, is_present) in features.0 {
            match self.counts.iter_mut().find(|(known, _)| *known == name) {
                Some((_, count)) => *count += usize::from(is_present),
                None => self.counts.push((name, is_present.into())),
            }
        }
    }

    pub fn missing(&self) -> Vec<&str> {
        self.counts.iter().filter(|(_, count)| *count == 0).map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.counts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for line in self.counts.chunks(FEATURES_PER_LINE) {
            let cells: String =
                line.iter().map(|(name, count)| format!("{count:5} {name:width$}")).collect();
            writeln!(f, "{}", cells.trim_end())?;
        }
        Ok(())
    }
}
