//! Addresses that last, and modules with several kernels.

use std::sync::Mutex;

use mufu::Simulator;
use mufu_replay::{Argument, Device, Error, Kernel, Launch, Lender, Loan, Module, Reading};

const PTX: &str = ".version 8.0\n.target sm_90\n.address_size 64
.extern .func (.param .b64 p) malloc(.param .b64 n);
.extern .func free(.param .b64 p);
.global .u64 kept;
.const .u32 step = 5;
.entry keep(.param .u64 x) { .reg .b64 a; ld.param.u64 a, [x]; st.global.u64 [kept], a; ret; }
.entry add() {
    .reg .b64 a; .reg .b32 i, s, v;
    ld.global.u64 a, [kept]; mov.u32 i, %ctaid.x; mad.wide.u32 a, i, 4, a;
    ld.const.u32 s, [step]; ld.u32 v, [a]; add.u32 v, v, s; st.u32 [a], v; ret;
}
.entry allocate() { .reg .b64 n, a; mov.u64 n, 4000000; call (a), malloc, (n); st.global.u64 [kept], a; ret; }
.entry release() { .reg .b64 a; ld.global.u64 a, [kept]; call free, (a); ret; }";

fn module() -> Module {
    Module::load(&Device::default(), PTX, &[]).unwrap()
}

fn call(
    module: &Module,
    name: &str,
    launch: &Launch,
    buffers: &mut [&mut [u8]],
) -> Result<(), Error> {
    let kernel = Kernel::load_in(module, PTX, Some(name), &Reading::default())?;
    kernel.launch(Simulator::default(), launch, buffers, &mut String::new()).map(drop)
}

fn blocks(count: u32) -> Launch<'static> {
    Launch::new([count, 1, 1], [1; 3], Vec::new())
}

fn keep(module: &Module, bytes: &mut [u8], address: Option<u64>) -> Result<(), Error> {
    let mut launch = blocks(1);
    (launch.arguments, launch.addresses) =
        (vec![Argument::Buffer { index: 0, offset: 0 }], vec![address]);
    call(module, "keep", &launch, &mut [bytes])
}

#[track_caller]
fn fails(result: Result<(), Error>, words: &str) {
    assert!(result.as_ref().is_err_and(|error| error.message.contains(words)), "{result:?}");
}

#[derive(Debug)]
struct One<'a>(u64, Mutex<Option<&'a mut [u8]>>);

impl Lender for One<'_> {
    fn lend(&self, address: u64) -> Option<Loan<'_>> {
        assert_eq!(address, self.0);
        Some(Loan { bytes: self.1.lock().unwrap().take()?, is_writable: true })
    }
}

#[test]
fn a_kept_pointer_leads_to_its_own_array_for_as_long_as_that_is_reserved() {
    let (module, mut x, mut other) = (module(), [0_u32; 100], [0; 400]);
    let reservation = module.device().reserve(400).unwrap();
    keep(&module, bytemuck::cast_slice_mut(&mut x), Some(reservation.address())).unwrap();
    module.with_variable("step", |bytes| bytes[0] = 6).unwrap();
    for (count, threads) in [(100, 1), (100, 4), (101, 4)] {
        let lender = One(reservation.address(), Some(bytemuck::cast_slice_mut(&mut x)).into());
        let mut launch = blocks(count);
        (launch.lender, launch.threads) = (Some(&lender as &dyn Lender), threads);
        let ran = call(&module, "add", &launch, &mut [&mut other]);
        if count == 100 { ran.unwrap() } else { fails(ran, "byte 400 of the array at") }
    }
    assert_eq!((x, other), ([18; 100], [0; 400]));
    drop(reservation);
    fails(call(&module, "add", &blocks(1), &mut [&mut other]), "no allocation that is alive");
}

#[test]
fn a_buffer_with_no_address_has_one_for_its_launch_alone() {
    let (module, mut x) = (module(), [0; 4]);
    keep(&module, &mut x, None).unwrap();
    fails(call(&module, "add", &blocks(1), &mut [&mut x]), "no allocation that is alive");
}

#[test]
fn recorded_addresses_must_be_apart_and_in_global_memory() {
    let module = module();
    let mut launch = blocks(1);
    for second in [0x7f00_0000_0000, 0x7f00_0000_0004] {
        launch.addresses = vec![Some(0x7f00_0000_0000), Some(second)];
        fails(call(&module, "add", &launch, &mut [&mut [0; 8], &mut [0; 8]]), "overlap");
    }
    for address in [0, 2 << 40, u64::MAX - 3] {
        fails(keep(&module, &mut [0; 8], Some(address)), "cannot be at");
    }
}

#[test]
fn what_malloc_gives_lasts_until_it_is_freed() {
    let module = module();
    let run = |name| call(&module, name, &blocks(1), &mut []);
    for _ in 0..3 {
        ["allocate", "add", "release"].into_iter().try_for_each(run).unwrap();
        fails(run("add"), "no allocation that is alive");
        fails(run("release"), "free already");
    }
    // The third does not fit the heap's 8 MiB.
    ["allocate", "allocate", "add", "allocate"].into_iter().try_for_each(run).unwrap();
    fails(run("add"), "null");
}
