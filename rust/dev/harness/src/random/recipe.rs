//! Random computed columns, words and public values. Their values are not known here, so their
//! constraints and lookups are ones that hold for any values. Every column is committed to, so a
//! wrong cell changes the proof even where nothing constrains it.

use rand::Rng as _;
use serde_json::{Value, json};

use super::arrays::{members, next_element};
use super::formula::{Text, Vocabulary};
use super::lookups::{LookupDraft, auto_count};
use super::sources::Source;
use super::table::TableDraft;
use super::term::shifted;
use super::{Rng, pick};

#[derive(Default)]
pub struct Recipe {
    computed: Vec<(String, Value)>,
    words: Vec<(String, Value)>,
    computed_public: Vec<(String, Value)>,
    run: Option<usize>,
    /// Computed public values that `public.json` overrides.
    pub claims: Vec<(String, u32)>,
}

impl Recipe {
    pub fn write(&self, entry: &mut Value) {
        let objects = [
            ("computed", &self.computed),
            ("words", &self.words),
            ("computed_public", &self.computed_public),
        ];
        for (key, named) in objects.into_iter().filter(|(_, named)| !named.is_empty()) {
            entry[key] = members(named.clone());
        }
        if let Some(run) = self.run {
            entry["run"] = run.into();
        }
    }
}

pub fn add_recipe(rng: &mut Rng, table: &mut TableDraft, is_present: bool, sources: &[Source]) {
    let mut vocabulary = Vocabulary::bare(table.dialect.field());
    vocabulary.sources = sources;
    vocabulary.columns.extend(table.readable_names().cloned());
    vocabulary.atoms.extend(["first", "last"].map(String::from));
    vocabulary.atoms.extend(table.public.iter().map(|(name, _)| name.clone()));
    vocabulary.atoms.extend(table.lets.iter().map(|(name, _)| name.clone()));
    let mut writer = Writer { table, vocabulary };

    if rng.gen_bool(0.1) {
        writer.hide_builtin(rng);
    }
    for _ in 0..2 {
        let formula = writer.vocabulary.edge_cycle(rng);
        let name = writer.add(rng, Kind::Word, formula.to_json());
        writer.vocabulary.edge_words.push(name);
    }
    for _ in 0..*pick(rng, &[2, 8, 16, 24]) {
        match rng.gen_range(0..16) {
            0..2 => writer.add_recurrences(rng),
            2 => writer.add_let(rng),
            3 => writer.add_constrained_column(rng),
            _ => writer.add_plain(rng),
        }
    }
    if writer.table.is_tall() {
        writer.add_recurrences(rng);
    }
    writer.add_constrained_column(rng);
    if rng.gen_bool(0.4) {
        writer.add_counted_lookups(rng);
    }
    if is_present && rng.gen_bool(0.4) {
        writer.add_public_values(rng);
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Column,
    Word,
}

struct Writer<'a> {
    table: &'a mut TableDraft,
    /// What is complete, so that reading it makes no cycle.
    vocabulary: Vocabulary<'a>,
}

impl Writer<'_> {
    fn named(&mut self, kind: Kind) -> &mut Vec<(String, Value)> {
        match kind {
            Kind::Column => &mut self.table.recipe.computed,
            Kind::Word => &mut self.table.recipe.words,
        }
    }

    /// Takes a name, which [`Self::define`] must then give a formula.
    fn declare(&mut self, rng: &mut Rng, kind: Kind) -> String {
        // The prefixes make the order of names differ from the order of dependence.
        let prefixes = match kind {
            Kind::Column => ["m", "M", "_m", "n"],
            Kind::Word => ["w", "W", "_w", "b"],
        };
        let named = self.named(kind);
        let name = if rng.gen_bool(0.4) {
            next_element(prefixes[0], named)
        } else {
            format!("{}{}", pick(rng, &prefixes), named.len())
        };
        named.push((name.clone(), Value::Null));
        name
    }

    fn define(&mut self, rng: &mut Rng, kind: Kind, name: &str, formula: Value) {
        let entry = self.named(kind).iter_mut().find(|(own, _)| own == name);
        entry.expect("it is declared").1 = formula;
        self.vocabulary.columns.push(name.to_owned());
        match kind {
            Kind::Column => self.table.add_unknown_column(name),
            // A residue depends on all 64 bits, so this column shows the whole word to the proof.
            Kind::Word => _ = self.add(rng, Kind::Column, name.into()),
        }
    }

    fn add(&mut self, rng: &mut Rng, kind: Kind, formula: Value) -> String {
        let name = self.declare(rng, kind);
        self.define(rng, kind, &name, formula);
        name
    }

    /// Gives a word the name `row` or `rows`, which the table's other formulas then mean.
    fn hide_builtin(&mut self, rng: &mut Rng) {
        let (name, formula) = *pick(rng, &[("row", "rows + first"), ("rows", "3 * row + 1")]);
        self.table.recipe.words.push((name.to_owned(), formula.into()));
    }

    fn add_plain(&mut self, rng: &mut Rng) {
        let kind = *pick(rng, &[Kind::Column, Kind::Column, Kind::Word]);
        let formula = self.vocabulary.formula(rng);
        self.add(rng, kind, formula.to_json());
    }

    fn add_let(&mut self, rng: &mut Rng) {
        self.table.add_let(rng);
        self.vocabulary.atoms.extend(self.table.lets.last().map(|(name, _)| name.clone()));
    }

    /// Up to three that read each other's last row, directly or through words between them.
    fn add_recurrences(&mut self, rng: &mut Rng) {
        let n_states = *pick(rng, &[1, 1, 2, 3]);
        let mut declare = |rng: &mut Rng| {
            let kind = *pick(rng, &[Kind::Column, Kind::Word]);
            (kind, self.declare(rng, kind))
        };
        let states: Vec<_> = (0..n_states).map(|_| declare(rng)).collect();
        let steps: Vec<_> = (0..*pick(rng, &[0, 0, 1, 2])).map(|_| declare(rng)).collect();
        let carried = states.iter().chain(&steps).map(|(_, name)| shifted(name, -1));
        let carried: Vec<_> = carried.collect();

        let mut formulas = Vec::new();
        let mut same_row = Vec::new();
        for (_, name) in &states {
            let start = self.vocabulary.formula(rng).to_json();
            let then = self.mixed(rng, &[carried.as_slice(), &same_row].concat());
            formulas.push(json!({"start": start, "then": then}));
            same_row.push(name.clone());
        }
        for (_, name) in &steps {
            formulas.push(self.mixed(rng, &same_row));
            same_row.push(name.clone());
        }
        for ((kind, name), formula) in states.into_iter().chain(steps).zip(formulas) {
            self.define(rng, kind, &name, formula);
        }

        let rows = self.table.rows;
        let long = [256, 257, 300, rows / 2, rows / 2 + 1];
        let any = [1, 2, 3, 4, 7, 64, rows / 3 + 1, rows, rows + 1];
        let runs: &[_] = if self.table.is_tall() && rng.gen_bool(0.6) { &long } else { &any };
        self.table.recipe.run = rng.gen_bool(0.7).then(|| *pick(rng, runs));
    }

    /// A formula that draws mostly on `reads` and keeps one of them, lest a recurrence die out.
    fn mixed(&self, rng: &mut Rng, reads: &[String]) -> Value {
        let mut vocabulary = self.vocabulary.clone();
        vocabulary.edge_words.extend(reads.iter().chain(reads).cloned());
        let (kept, other) = (Text::atom(pick(rng, reads)), vocabulary.formula(rng));
        let formula = match rng.gen_range(0..6) {
            0 => kept,
            1 => other,
            2 => kept.infix("+", other),
            3 => Text::call("add32", [kept, other]),
            4 => Text::call("xor", [Text::call("rotl64", [kept, Text::integer(23)]), other]),
            _ => {
                let product = Text::call("mul64", [kept, Text::integer(rng.r#gen::<u64>() | 1)]);
                Text::call("add64", [product, other])
            }
        };
        formula.to_json()
    }

    /// One text serves as the formula and in the constraint.
    fn add_constrained_column(&mut self, rng: &mut Rng) {
        let degree = rng.gen_range(1..=self.table.dialect.max_written_degree());
        let term = self.table.random_term(rng, degree);
        let name = self.add(rng, Kind::Column, term.to_json());
        self.table.constraints.push(self.table.unknown(&name, 1) - term);
    }

    /// Each row uses the next one's tuple, which earlier rows and other lookups may offer too.
    fn add_counted_lookups(&mut self, rng: &mut Rng) {
        let mut add_small = |rng: &mut Rng, bound| {
            let formula = self.vocabulary.formula(rng).infix("%", Text::integer(bound));
            self.add(rng, Kind::Column, formula.to_json())
        };
        let (count, names) = (add_small(rng, 2), [add_small(rng, 5), add_small(rng, 100)]);
        let (bus, table) = (format!("own-{}", self.table.name), &mut *self.table);
        let tuple = |offset| names.each_ref().map(|own| table.unknown(&shifted(own, offset), 1));
        let mut lookups = vec![LookupDraft::new(&bus, &tuple(1), &table.unknown(&count, 1))];
        for offset in *pick(rng, &[&[0][..], &[0], &[0, 1]]) {
            lookups.push(LookupDraft::new(&bus, &tuple(*offset), &auto_count(table)));
        }
        table.lookups.extend(lookups);
    }

    fn add_public_values(&mut self, rng: &mut Rng) {
        let stem = format!("out_{}", self.table.name.replace('-', "_"));
        let formulas = [(); 3].map(|()| self.vocabulary.formula(rng).to_json());
        let names = [format!("{stem}[0]"), format!("{stem}[1]"), format!("A{stem}")];
        if rng.gen_bool(0.3) {
            self.table.recipe.claims.push((names[2].clone(), self.table.dialect.value(rng)));
        }
        if let Some(last) = self.table.selector(rng).filter(|own| own.text == "last") {
            let column = self.add(rng, Kind::Column, formulas[0].clone());
            let error = self.table.unknown(&column, 1) - self.table.unknown(&names[0], 0);
            self.table.constraints.push(last * error);
        }
        self.table.recipe.computed_public.extend(names.into_iter().zip(formulas));
    }
}
