//! What a statement exercises, judged from the files as read and not from the generator's intent.

use crate::settings::{Hash, Settings};
use crate::stark::{Statement, TableLayout};
use gyre_stwo_verifier::hiding::n_random_coefficients;
use harness::air::{CompiledLookup, Expression, Source, Token};
use harness::conformance::Features;

pub fn features(statement: &Statement, settings: &Settings) -> Features {
    let mut features = Features::default();
    let mut add = |name: &str, present: bool| features.add(name, present);
    add_settings(&mut add, statement, settings);
    add_statement(&mut add, statement);
    for (name, test) in TABLE_FEATURES {
        add(name, statement.tables.iter().any(test));
    }
    features
}

pub fn hidden_features(statement: &Statement, settings: &Settings, has_key: bool) -> Features {
    let mut features = Features::default();
    let mut add = |name: &str, present: bool| features.add(format!("hidden, {name}"), present);
    for hash in Hash::ALL {
        add(&hash.to_string(), settings.hash == hash);
        add(&format!("key, {hash}"), has_key && settings.hash == hash);
    }
    let n_with_lookups = statement.tables_with_lookups().count();
    add("no lookups", n_with_lookups == 0);
    add("lookups in one table", n_with_lookups == 1);
    add("lookups across tables", n_with_lookups > 1);
    add("lookup grinding", statement.lookup_pow_bits() > 0);
    add("empty tree 0", statement.fixed_tree.iter().all(|entry| entry.content.is_none()));
    let log_lifted = statement.log_lifted_size();
    add("larger lifting size", statement.tables.iter().all(|table| table.log_size < log_lifted));
    let programs = statement.tables.iter().map(|table| &table.program);
    let n_random = n_random_coefficients(programs, settings.queries);
    let is_on_edge = |table: &TableLayout| ((2 << table.log_rows) + 3 * n_random).is_power_of_two();
    add("size on its edge", statement.tables.iter().any(is_on_edge));
    let mut add_table = |name: &str, test: TableTest| add(name, statement.tables.iter().any(test));
    add_table("size of twice the rows", |table| table.log_size == table.log_rows + 1);
    let wanted = [
        "2 rows",
        "helper column",
        "mask of 3 or more",
        "rotated fixed column",
        "no columns",
        "offset past the height",
    ];
    for name in wanted {
        let (_, test) =
            TABLE_FEATURES.iter().find(|(own, _)| *own == name).expect("a table's feature");
        add_table(name, *test);
    }
    features
}

fn add_settings(add: &mut impl FnMut(&str, bool), statement: &Statement, settings: &Settings) {
    for hash in Hash::ALL {
        add(&hash.to_string(), settings.hash == hash);
    }
    let ranges = [
        ("log blowup", 1..=4, settings.log_blowup),
        ("fold step", 1..=5, settings.fold_step),
        ("log last layer", 0..=5, settings.log_last_layer),
    ];
    for (name, range, chosen) in ranges {
        range.for_each(|value| add(&format!("{name} {value}"), value == chosen));
    }
    add("no grinding", settings.pow_bits == 0);
    add("22 grinding bits", settings.pow_bits == 22);
    add("1 query", settings.queries == 1);
    add("100 queries", settings.queries == 100);
    let (least, used) =
        (statement.max_log_rows + settings.log_blowup, statement.config.lifting_log_size);
    add("no lifting size", used.is_none());
    add("implied lifting size", used.is_some() && settings.log_lifting.is_none());
    add("least lifting size", settings.log_lifting == Some(least));
    add("larger lifting size", settings.log_lifting > Some(least));
}

fn add_statement(add: &mut impl FnMut(&str, bool), statement: &Statement) {
    let (air, tables) = (statement.air, &statement.tables);
    for count in 1..=5 {
        add(&format!("{count} present"), tables.len() == count);
    }
    add("different heights", statement.min_log_rows < statement.max_log_rows);
    add("Stwo's SimdBackend", statement.suits_simd_backend());
    add("Stwo's CpuBackend", !statement.suits_simd_backend());
    add("absent table", tables.len() < air.tables.len());
    let main_width: usize = tables.iter().map(|table| table.main.len()).sum();
    add("tree 1 of whole blocks", main_width.is_multiple_of(16));
    let n_fixed: usize = tables.iter().map(|table| table.fixed.len()).sum();
    add("empty tree 0", statement.fixed_tree.is_empty());
    add("zeros in tree 0", n_fixed < statement.fixed_tree.len());
    let groups = tables.iter().flat_map(|layout| &layout.table.fixed);
    add("shared fixed id", has_repeat(groups.filter_map(|group| group.id.as_ref())));
    let selectors = tables.iter().flat_map(|table| &table.fixed);
    let selectors =
        selectors.filter(|column| matches!(column.content.source, Source::First | Source::Last));
    add("shared first or last", has_repeat(selectors.map(|column| &column.id)));
    add("shared public value", has_repeat(tables.iter().flat_map(|layout| &layout.table.public)));
    add("no lookups", !statement.has_lookups());
    add("lookups across tables", statement.tables_with_lookups().count() > 1);
    add("explicit bus number", !air.buses.is_empty() && statement.has_lookups());
    add("lookup grinding", statement.lookup_pow_bits() > 0);
}

type TableTest = fn(&TableLayout) -> bool;

#[rustfmt::skip]
const TABLE_FEATURES: &[(&str, TableTest)] = &[
    ("2 rows", |t| t.log_rows == 1),
    ("4 rows", |t| t.log_rows == 2),
    ("2^9 to 2^11 rows", |t| (9..=11).contains(&t.log_rows)),
    ("2^13 rows or more", |t| t.log_rows >= 13),
    ("16 columns", |t| t.main.len() == 16),
    ("17 to 31 columns", |t| (17..32).contains(&t.main.len())),
    ("32 columns", |t| t.main.len() == 32),
    ("over 32 columns", |t| t.main.len() > 32),
    ("no columns", |t| t.table.columns.is_empty()),
    ("no columns, but lookups", |t| t.table.columns.is_empty() && t.n_batches() > 0),
    ("no constraints or lookups", |t| t.table.constraints.is_empty() && t.n_batches() == 0),
    ("optional and present", |t| t.table.optional),
    ("rows", |t| t.table.rows.is_some()),
    ("max_rows", |t| t.table.max_rows.is_some()),
    ("cached", |t| !t.table.cached.is_empty()),
    ("fixed .csv", |t| has_fixed_file(t, "csv")),
    ("fixed .npy", |t| has_fixed_file(t, "npy")),
    ("rotated fixed column", |t| t.fixed.iter().any(|column| column.content.offset != 0)),
    ("unread fixed column", |t| t.fixed.iter().any(|column| !t.program.reads.contains(&column.content))),
    ("first", |t| t.program.reads_unshifted(Source::First)),
    ("last", |t| t.program.reads_unshifted(Source::Last)),
    ("next", |t| t.program.reads.iter().any(|read| read.offset == 1)),
    ("prev", |t| t.program.reads.iter().any(|read| read.offset == -1)),
    ("offset past the height", |t| t.program.reads.iter().any(|read| read.offset.unsigned_abs() > 1 << t.log_rows)),
    ("mask of 3 or more", |t| t.main.iter().any(|column| column.mask.len() >= 3)),
    ("helper column", |t| !t.helper_samples.is_empty()),
    ("two helpers of a column", |t| has_repeat(t.helper_samples.iter().map(|(_, column)| column))),
    ("column read only shifted", |t| has_column_unread_on_its_row(t, true)),
    ("unread column", |t| has_column_unread_on_its_row(t, false)),
    ("let that uses a later name", has_forward_let),
    ("unused let", |t| t.program.n_used_lets < t.table.lets.len()),
    ("power", |t| tokens(&t.table.constraints).any(|token| matches!(token, Token::Power(_)))),
    ("negation", |t| tokens(&t.table.constraints).any(|token| *token == Token::Negate)),
    ("integer past 2^32", |t| tokens(&t.table.constraints).any(|token| matches!(token, Token::Integer(0x1_0000_0000..)))),
    ("constant tuple", |t| has_lookup(t, |lookup| lookup.value_degree == 0)),
    ("linear tuple", |t| has_lookup(t, |lookup| lookup.value_degree == 1)),
    ("quadratic tuple", |t| has_lookup(t, |lookup| lookup.value_degree == 2)),
    ("quadratic count", |t| has_lookup(t, |lookup| lookup.count_degree == 2)),
    ("cubic count", |t| has_lookup(t, |lookup| lookup.count_degree == 3)),
    ("offset in a lookup", |t| names_in_tuples(t).any(|(_, offset)| offset != 0)),
    ("public value in a lookup", |t| names_in_tuples(t).any(|(name, _)| t.table.public.contains(name))),
    ("default pair", |t| !has_explicit_batches(t) && has_repeat(t.batch_of_lookup.iter())),
    ("explicit batches", has_explicit_batches),
    ("non-adjacent batch", |t| has_repeat(t.batch_of_lookup.chunk_by(usize::eq).map(|run| run[0]))),
    ("batch of 3 or more", |t| (0..t.n_batches()).any(|batch| t.batch_of_lookup.iter().filter(|&&other| other == batch).count() >= 3)),
];

fn has_repeat<T: PartialEq>(items: impl Iterator<Item = T>) -> bool {
    let items: Vec<T> = items.collect();
    items.iter().enumerate().any(|(index, item)| items[..index].contains(item))
}

fn has_fixed_file(layout: &TableLayout, kind: &str) -> bool {
    layout.table.fixed.iter().any(|group| group.file.extension().is_some_and(|own| own == kind))
}

fn has_column_unread_on_its_row(layout: &TableLayout, is_read_shifted: bool) -> bool {
    let program = &layout.program;
    (0..layout.table.columns.len()).map(Source::Column).any(|source| {
        !program.reads_unshifted(source) && program.shifts_of(source).is_empty() != is_read_shifted
    })
}

fn has_forward_let(layout: &TableLayout) -> bool {
    let lets = &layout.table.lets;
    lets.iter()
        .any(|(own, body)| names([body]).any(|(name, _)| name > own && lets.contains_key(name)))
}

fn has_lookup(layout: &TableLayout, test: fn(&CompiledLookup) -> bool) -> bool {
    layout.program.lookups.iter().any(test)
}

fn has_explicit_batches(layout: &TableLayout) -> bool {
    layout.table.lookups.iter().any(|lookup| lookup.batch.is_some())
}

fn tokens<'a>(
    expressions: impl IntoIterator<Item = &'a Expression>,
) -> impl Iterator<Item = &'a Token> {
    expressions.into_iter().flat_map(|expression| &expression.0)
}

fn names<'a>(
    expressions: impl IntoIterator<Item = &'a Expression>,
) -> impl Iterator<Item = (&'a String, i32)> {
    tokens(expressions).filter_map(|token| match token {
        Token::Name { name, offset } => Some((name, *offset)),
        _ => None,
    })
}

fn names_in_tuples<'a>(
    layout: &TableLayout<'a>,
) -> impl Iterator<Item = (&'a String, i32)> + use<'a> {
    names(layout.table.lookups.iter().flat_map(|lookup| &lookup.values))
}
