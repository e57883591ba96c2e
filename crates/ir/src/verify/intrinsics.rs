//! The signatures of the coroutine intrinsics, loose enough for every release from 14 to 23.

use super::{Verdict, Verifier, require};
use crate::{Inst, Intrinsic, Type};

/// The result and the arguments, a letter each: `b` is `i1`, `i` an integer, `p` a pointer, `t` a
/// token, `v` void, `e` either `i1` or void, and `?` anything. After `*` any arguments may follow.
fn pattern(intrinsic: Intrinsic) -> Option<(u8, &'static str)> {
    use Intrinsic::*;
    Some(match intrinsic {
        CoroAlign | CoroSize => (b'i', ""),
        CoroAlloc => (b'b', "t"),
        CoroAllocaAlloc => (b't', "ii"),
        CoroAllocaFree => (b'v', "t"),
        CoroAllocaGet => (b'p', "t"),
        CoroAsyncContextAlloc => (b'p', "pp"),
        CoroAsyncContextDealloc | CoroDead | CoroDestroy | CoroResume => (b'v', "p"),
        CoroAsyncResume | CoroFrame | CoroNoop => (b'p', ""),
        CoroAsyncSizeReplace => (b'v', "pp"),
        CoroAwaitSuspendBool => (b'b', "ppp"),
        CoroAwaitSuspendHandle | CoroAwaitSuspendVoid => (b'v', "ppp"),
        CoroBegin | CoroFree => (b'p', "tp"),
        CoroBeginCustomAbi => (b'p', "tpi"),
        CoroDone => (b'b', "p"),
        CoroEnd | CoroEndAsync => (b'e', "pb*"),
        CoroEndResults => (b't', "*"),
        CoroId => (b't', "ippp"),
        CoroIdAsync => (b't', "iiip"),
        CoroIdRetcon | CoroIdRetconOnce => (b't', "iipppp*"),
        CoroIsInRamp => (b'b', ""),
        CoroPrepareAsync | CoroPrepareRetcon => (b'p', "p"),
        CoroPromise => (b'p', "pib"),
        CoroSave => (b't', "p"),
        CoroSubfnAddr => (b'p', "pi"),
        CoroSuspend => (b'i', "tb"),
        CoroSuspendAsync => (b'?', "ipp*"),
        _ => return None,
    })
}

impl Verifier<'_> {
    pub fn intrinsic_call(&self, call: Inst, args: &[Type]) -> Verdict {
        let module = self.module;
        let Some((result, params)) = self.body.intrinsic(module, call).and_then(pattern) else {
            return Ok(());
        };
        let fits = |letter: u8, ty: Type| match letter {
            b'b' => ty == Type::I1,
            b'e' => ty == Type::I1 || ty == Type::VOID,
            b'i' => module.int_bits(ty).is_some(),
            b'p' => module.is_pointer(ty),
            b't' => ty == Type::TOKEN,
            b'v' => ty == Type::VOID,
            _ => true,
        };
        let fixed = params.trim_end_matches('*');
        let count_fits = args.len() == fixed.len() || (fixed != params && args.len() > fixed.len());
        let args_fit = fixed.bytes().zip(args).all(|(letter, &ty)| fits(letter, ty));
        require(
            count_fits && args_fit && fits(result, self.body.result_type(call)),
            "this intrinsic has another signature",
        )
    }
}
