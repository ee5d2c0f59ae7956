//! Runs n token transfers on revm, each a transaction of its own, and reveals a hash of the balances.

// It has the hash that revm calls in the zkVM.
use openvm_keccak256 as _;
use revm::bytecode::Bytecode;
use revm::bytecode::opcode::*;
use revm::context::TxEnv;
use revm::database::InMemoryDB;
use revm::primitives::{Address, TxKind, U256, keccak256};
use revm::state::AccountInfo;
use revm::{Context, DatabaseRef, ExecuteCommitEvm, MainBuilder, MainContext};

const TOKEN: Address = Address::repeat_byte(0x70);
const N_HOLDERS: u32 = 256;
const FIRST_BALANCE: u64 = 1 << 40;

fn holder(index: u32) -> Address {
    Address::from_word(keccak256((index % N_HOLDERS).to_be_bytes()))
}

/// Where Solidity keeps `balances[holder]`, for a mapping in slot 0.
fn balance_slot(holder: Address) -> U256 {
    keccak256([holder.into_word().0, [0; 32]].concat()).into()
}

/// ERC-20's `transfer(to, amount)`, with its event. It halts if the sender has too little.
fn token_code() -> Bytecode {
    const SLOT_OF_TOP: [u8; 6] = [PUSH0, MSTORE, PUSH1, 64, PUSH0, KECCAK256];
    const TO: [u8; 3] = [PUSH1, 4, CALLDATALOAD];
    const AMOUNT: [u8; 3] = [PUSH1, 36, CALLDATALOAD];
    let event = keccak256("Transfer(address,address,uint256)");
    let parts: [&[u8]; 19] = [
        &[CALLER],
        &SLOT_OF_TOP,
        &AMOUNT,
        // Offset 0 is no destination, so the jump is a halt.
        &[DUP2, SLOAD, DUP2, DUP2, LT, PUSH0, JUMPI],
        &[SUB, SWAP1, SSTORE],
        &TO,
        &SLOT_OF_TOP,
        &[DUP1, SLOAD],
        &AMOUNT,
        &[ADD, SWAP1, SSTORE],
        &AMOUNT,
        &[PUSH0, MSTORE],
        &TO,
        &[CALLER, PUSH32],
        event.as_slice(),
        &[PUSH1, 32, PUSH0, LOG3],
        &[PUSH1, 1, PUSH0, MSTORE],
        &[PUSH1, 32, PUSH0],
        &[RETURN],
    ];
    Bytecode::new_raw(parts.concat().into())
}

fn transfer(index: u32) -> TxEnv {
    let selector = &keccak256("transfer(address,uint256)")[..4];
    let to = holder(index.wrapping_mul(index).wrapping_add(1)).into_word();
    let amount = U256::from(index + 1).to_be_bytes::<32>();
    TxEnv {
        caller: holder(index),
        nonce: (index / N_HOLDERS).into(),
        kind: TxKind::Call(TOKEN),
        data: [selector, to.as_slice(), &amount].concat().into(),
        gas_limit: 100_000,
        ..TxEnv::default()
    }
}

fn main() {
    openvm_guests::run(|n| {
        let slots = Vec::from_iter((0..N_HOLDERS).map(|index| balance_slot(holder(index))));
        let mut state = InMemoryDB::default();
        state.insert_account_info(TOKEN, AccountInfo::from_bytecode(token_code()));
        for &slot in &slots {
            state.insert_account_storage(TOKEN, slot, U256::from(FIRST_BALANCE)).unwrap();
        }
        let mut evm = Context::mainnet().with_db(&mut state).build_mainnet();
        for index in 0..n {
            let result = evm.transact_commit(transfer(index)).unwrap();
            assert!(result.is_success() && result.logs().len() == 1);
        }
        let balances = slots.iter().map(|&slot| state.storage_ref(TOKEN, slot).unwrap());
        keccak256(Vec::from_iter(balances.flat_map(|balance| balance.to_be_bytes::<32>()))).0
    });
}
