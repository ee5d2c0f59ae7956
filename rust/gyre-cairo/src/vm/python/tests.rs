use cairo_program_runner_lib::{PROGRAM_INPUT, ProgramInput};
use cairo_vm::Felt252;

use super::*;

const INPUT: &str = r#"{"n": 7, "hex": ["0x10", "ff"], "pairs": [[1, 2], [3, 4]], "ratio": 0.5}"#;

/// What the hint leaves in the segment `out`.
fn run(code: &str) -> Result<Vec<Felt252>, String> {
    let (mut vm, mut scopes) = (VirtualMachine::new(false, false), ExecutionScopes::new());
    let out = vm.add_memory_segment();
    scopes.insert_value("out", Value::Pointer(out));
    scopes.insert_value(PROGRAM_INPUT, ProgramInput::Json(INPUT.into()));
    let hint = HintProcessorData::new_default(code.into(), HashMap::new());
    Interpreter::new(1000).execute(&hint, &mut vm, &mut scopes).map_err(|e| e.to_string())?;
    Ok((0usize..)
        .map_while(|i| vm.get_integer((out + i).unwrap()).ok().map(|felt| *felt))
        .collect())
}

fn felts(values: &[i64]) -> Result<Vec<Felt252>, String> {
    Ok(values.iter().map(|&value| value.into()).collect())
}

#[test]
fn expressions_have_pythons_values() {
    let cases = [
        ("-7 // 2, -7 % 2, 7 % -2, -7 >> 1, -7 & 0xff, 5 | 2 ^ 1", &[-4, 1, -1, -4, 249, 7][..]),
        ("2 ** 10, 1 << 9, PRIME - 1, 2 ** 251 // 2 ** 249", &[1024, 512, -1, 4]),
        ("1 < 2 < 2, 1 <= 2 != 3, 0 or 5, 3 and 4, 0 and missing, not []", &[0, 1, 5, 4, 0, 1]),
        ("'n' in program_input, 'm' in program_input, 8 if False else 9", &[1, 0, 9]),
        ("program_input['pairs'][-1][0], len(program_input['hex']), int('-12')", &[3, 2, -12]),
        ("[int(x, 16) for x in program_input['hex']]", &[16, 255]),
        ("[a * b for a, b in program_input['pairs'] if a > 1]", &[12]),
        ("(out + 5) - (2 + out), to_felt_or_relocatable(program_input['n'])", &[3, 7]),
    ];
    for (items, expected) in cases {
        assert_eq!(run(&format!("segments.write_arg(out, ({items}))")), felts(expected), "{items}");
    }
}

#[test]
fn statements_have_pythons_effects() {
    let code = "
x = total = 0
squares = [x * x for x in range(2, 5)]
for i, square in enumerate(squares):
    if square % 2:
        total += square
    else:
        pass
    memory[out + i] = total + x
rows = segments.gen_arg(program_input['pairs'])
memory[out + 3] = memory[memory[rows + 1] + 1]
assert total == 9";
    assert_eq!(run(code), felts(&[0, 9, 9, 4]));
}

#[test]
fn a_constant_keeps_its_sign() {
    let (mut vm, mut scopes) = (VirtualMachine::new(false, false), ExecutionScopes::new());
    let mut hint = HintProcessorData::new_default("assert ids.K % 10 == 7".into(), HashMap::new());
    hint.accessible_scopes = vec!["module".into()];
    hint.constants = HashMap::from([("module.K".into(), Felt252::from(-3))]).into();
    Interpreter::new(1000).execute(&hint, &mut vm, &mut scopes).unwrap();
}

#[test]
fn what_cannot_be_run_is_named() {
    let (deep, long) = (format!("x = {}1", "-".repeat(900)), "x = 1\n".repeat(300));
    let cases = [
        ("import os", "`import os` is outside the part of Python"),
        ("open('x')", "`open('x')` is outside"),
        ("x = [1]\nx[0] = 2", "`x[0]` is outside"),
        ("memory[out] = PRIME + 7", "is not below the prime"),
        ("memory[out] = program_input['ratio']", "a number with a fraction cannot be put"),
        ("x = program_input['m']", "there is no key \"m\""),
        ("x = int('0x10')", "is no number in base 10"),
        ("x = 1 // 0", "divides by zero"),
        ("x = out - 1", "leaves its segment"),
        ("assert 1 > 2", "an assertion failed"),
        ("x = 3 ** 4000", "over 4096 bits"),
        ("x = range(10 ** 15)", "limit on steps"),
        ("for i in range(40):\n for j in range(40): pass", "limit on steps"),
        ("x = []\nfor i in range(60): x = [x]", "nested over 50 deep"),
        (&deep, "nested over 50 deep"),
        (&long, "over 1000 tokens"),
        ("x = f'{-1}'", "no f-string"),
        ("ap = 5", "`ap` is outside"),
        ("x = = 1", "invalid syntax"),
    ];
    for (code, cause) in cases {
        let error = run(code).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
