use crate::classfile::bytecode::{ArithmeticOp, Condition, DecodeError, Instruction, Kind, decode};
use crate::classfile::{BasicType, Bci};

#[test]
fn folds_short_and_wide_forms() {
    let cases: [(&[u8], Instruction<'_>); 12] = [
        (&[0x02], Instruction::IntConst(-1)),
        (&[0x11, 0xff, 0x00], Instruction::IntConst(-256)),
        (&[0x2d], Instruction::Load(Kind::Reference, 3)),
        (&[0x41], Instruction::Store(Kind::Long, 2)),
        (&[0xc4, 0x39, 1, 2], Instruction::Store(Kind::Double, 258)),
        (&[0x84, 1, 0xff], Instruction::Increment(1, -1)),
        (&[0xc4, 0x84, 1, 0, 0x80, 0], Instruction::Increment(256, i16::MIN)),
        (&[0x72], Instruction::Arithmetic(ArithmeticOp::Rem, Kind::Float)),
        (&[0x7d], Instruction::Arithmetic(ArithmeticOp::Ushr, Kind::Long)),
        (&[0x90], Instruction::Convert(Kind::Double, BasicType::Float)),
        (&[0x92], Instruction::Convert(Kind::Int, BasicType::Char)),
        (&[0xbc, 8], Instruction::NewArray(BasicType::Byte)),
    ];
    for (code, expected) in cases {
        assert_eq!(decode(code, Bci(0)), Ok((expected, Bci(code.len() as u16))));
        assert_eq!(decode(&code[..code.len() - 1], Bci(0)), Err(DecodeError::Truncated));
    }
}

#[test]
fn makes_targets_absolute() {
    assert_eq!(decode(&[0, 0, 0xc7, 0xff, 0xff], Bci(2)), Ok((Instruction::IfNull(Condition::Ne, Bci(1)), Bci(5))));
    assert_eq!(decode(&[0xa7, 0xff, 0xff], Bci(0)), Err(DecodeError::TargetOutsideCode));
    assert_eq!(decode(&[0xc8, 0, 1, 0, 0], Bci(0)), Err(DecodeError::TargetOutsideCode));
}

fn switch_cases(opcode: u8, operands: &[i32]) -> Result<Vec<(i32, Bci)>, DecodeError> {
    let code: Vec<u8> =
        [0, opcode, 0, 0].into_iter().chain(operands.iter().flat_map(|word| word.to_be_bytes())).collect();
    let (Instruction::Switch(switch), _) = decode(&code, Bci(1))? else { panic!("not a switch") };
    Ok(switch.cases().collect())
}

#[test]
fn reads_switches() {
    let max = i32::MAX;
    assert_eq!(switch_cases(0xaa, &[0, max - 1, max, -1, 2]), Ok(vec![(max - 1, Bci(0)), (max, Bci(3))]));
    assert_eq!(switch_cases(0xab, &[0, 1, -7, 4]), Ok(vec![(-7, Bci(5))]));
    assert_eq!(switch_cases(0xaa, &[0, i32::MIN, max]), Err(DecodeError::Truncated));
    assert_eq!(switch_cases(0xaa, &[0, 1, 0]), Err(DecodeError::BadSwitch));
    assert_eq!(switch_cases(0xab, &[0, -1]), Err(DecodeError::BadSwitch));
    assert_eq!(switch_cases(0xab, &[0, 1, 0, 99]), Err(DecodeError::TargetOutsideCode));
}
