use std::cell::RefCell;
use std::collections::HashMap;

use crate::{Function, Instruction, Opcode, Source};

/// A value of 32 bits, in the function that is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(u32);

#[derive(Clone, Copy, Debug)]
pub struct Callee {
    pub index: u32,
    pub n_results: usize,
}

#[derive(Default)]
struct Draft {
    function: Function,
    n_values: u32,
    first_results: HashMap<Instruction, u32>,
}

/// Builds a program's row function. Its methods take `&self`, so that calls of them can nest.
#[derive(Default)]
pub struct Builder {
    source: RefCell<Source>,
    draft: RefCell<Draft>,
}

impl Builder {
    pub fn finish(self) -> Source {
        let mut source = self.source.into_inner();
        source.functions.push(self.draft.into_inner().function);
        source
    }

    /// `body` turns the arguments into the results. It may define other functions, but must use no
    /// word from outside.
    pub fn function(&self, n_arguments: usize, body: impl FnOnce(&[Word]) -> Vec<Word>) -> Callee {
        let n_arguments = n_arguments as u32;
        let function = Function { n_arguments, ..Default::default() };
        let outer =
            self.draft.replace(Draft { function, n_values: n_arguments, ..Draft::default() });
        let results = body(&Vec::from_iter((0..n_arguments).map(Word)));
        let results = results.iter().map(|word| word.0).collect();
        self.import(Function { results, ..self.draft.replace(outer).function })
    }

    /// Adds a finished function, whose calls, arrays and parameters have this builder's numbers.
    pub fn import(&self, function: Function) -> Callee {
        let functions = &mut self.source.borrow_mut().functions;
        let callee = Callee { index: functions.len() as u32, n_results: function.results.len() };
        functions.push(function);
        callee
    }

    pub fn call(&self, callee: Callee, arguments: &[Word]) -> Vec<Word> {
        self.emit(Opcode::Call, [callee.index, 0], arguments, callee.n_results)
    }

    pub fn constant(&self, value: u32) -> Word {
        self.emit(Opcode::Constant, [value, 0], &[], 1)[0]
    }

    pub fn parameter(&self, name: &str) -> Word {
        let index = number_of(name, &mut self.source.borrow_mut().parameters);
        self.emit(Opcode::Parameter, [index, 0], &[], 1)[0]
    }

    /// For an operation that has one result and no immediates.
    pub fn apply(&self, opcode: Opcode, operands: &[Word]) -> Word {
        self.emit(opcode, [0, 0], operands, 1)[0]
    }

    /// For an operation on two numbers of equally many words.
    pub fn apply_wide(&self, opcode: Opcode, a: &[Word], b: &[Word]) -> Vec<Word> {
        self.emit(opcode, [0, 0], &[a, b].concat(), a.len())
    }

    /// Up to 32 bits of a number whose lowest word comes first. Those past its end are 0.
    pub fn bits(&self, number: &[Word], first: u32, n_bits: u32) -> Word {
        let (words, shift) = (number.get(first as usize / 32..).unwrap_or(&[]), first % 32);
        match *words {
            [] => self.constant(0),
            [low, high, ..] if shift + n_bits > 32 => {
                self.emit(Opcode::Slice, [shift, n_bits], &[low, high], 1)[0]
            }
            [low, ..] => {
                self.emit(Opcode::Slice, [shift, n_bits.min(32 - shift)], &[low, low], 1)[0]
            }
        }
    }

    /// It faults unless `low` has at most `n_low_bits` bits, and the result 32.
    pub fn join(&self, high: Word, low: Word, n_low_bits: u32) -> Word {
        self.emit(Opcode::Join, [n_low_bits, 0], &[high, low], 1)[0]
    }

    pub fn read(&self, array: &str, record: Word, word: usize) -> Word {
        self.read_if(self.constant(1), array, record, word)
    }

    /// It gives 0 if `condition` is.
    pub fn read_if(&self, condition: Word, array: &str, record: Word, word: usize) -> Word {
        self.emit(Opcode::Read, self.place(array, word), &[record, condition], 1)[0]
    }

    pub fn count(&self, array: &str, record: Word, word: usize) {
        self.count_if(self.constant(1), array, record, word);
    }

    pub fn count_if(&self, condition: Word, array: &str, record: Word, word: usize) {
        self.emit(Opcode::Count, self.place(array, word), &[record, condition], 0);
    }

    pub fn write(&self, array: &str, record: Word, word: usize, value: Word) {
        self.emit(Opcode::Write, self.place(array, word), &[record, self.constant(1), value], 0);
    }

    pub fn store(&self, column: usize, value: Word) {
        self.emit(Opcode::Store, [column as u32, 0], &[value], 0);
    }

    /// It faults if `value` is 0.
    pub fn require(&self, value: Word) {
        self.emit(Opcode::Require, [0, 0], &[value], 0);
    }

    fn place(&self, array: &str, word: usize) -> [u32; 2] {
        [number_of(array, &mut self.source.borrow_mut().arrays), word as u32]
    }

    /// A value that the function has already is not computed again. A call may have effects.
    fn emit(
        &self,
        opcode: Opcode,
        immediates: [u32; 2],
        operands: &[Word],
        count: usize,
    ) -> Vec<Word> {
        let operands = operands.iter().map(|word| word.0).collect();
        let instruction = Instruction { opcode, immediates, operands };
        let draft = &mut *self.draft.borrow_mut();
        let mut first = draft.n_values;
        if count != 0 && opcode != Opcode::Call {
            first = *draft.first_results.entry(instruction.clone()).or_insert(first);
        }
        if first == draft.n_values {
            draft.function.instructions.push(instruction);
            draft.n_values += count as u32;
        }
        (first..).take(count).map(Word).collect()
    }
}

fn number_of(name: &str, names: &mut Vec<String>) -> u32 {
    let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    });
    index as u32
}
