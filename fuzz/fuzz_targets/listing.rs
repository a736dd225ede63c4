//! Any listing is read or refused, and the decisions that come of it load. The input is a kernel's PTX, a
//! zero byte, and what `nvdisasm -c -gp` prints for it.
#![no_main]

use mufu_replay::{Assembler, Entry, Inquiry, Kernel, Reading};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((ptx, listing)) = input.split_once('\0') else { return };
    let Ok(inquiry) = Inquiry::new(ptx, Entry::Kernel(None)) else { return };
    let assembler =
        Assembler { version: "0".into(), target: "sm_90".into(), options: String::new() };
    if let Ok(comment) = inquiry.answer(&assembler, Some(listing))
        && Kernel::load(ptx, None, &Reading::default()).is_ok()
    {
        let kernel = Kernel::load(&format!("{ptx}\n{comment}"), None, &Reading::default());
        assert!(kernel.is_ok_and(|kernel| kernel.assembly().assembler.is_some()));
    }
});
