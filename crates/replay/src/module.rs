//! A module on a device: the variables that its kernels have in common.

use std::sync::Arc;

use crate::device::{Device, Reservation};
use crate::error::{Error, Result};
use crate::execute::{Arena, Stored};
use crate::read::lower::{Layout, Placement, declarations, initialize};
use crate::read::{parse, syntax};

/// The `__device__` and `__constant__` variables of some PTX. They keep their addresses and their values
/// for as long as it or any of its [kernels](crate::Kernel::load_in) lives.
///
/// A clone is the same module.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    pub device: Device,
    pub placement: Placement,
    /// Each variable, or else the error for a kernel that names it.
    pub variables: Vec<Result<Variable>>,
    _reservations: Vec<Reservation>,
}

/// One of a [`Module`]'s variables.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Its name in the PTX.
    pub name: String,
    /// On the module's device.
    pub address: u64,
    /// In bytes.
    pub size: usize,
}

impl Module {
    /// Gives each variable an address and its initial value. Those that are `placed` by name get the
    /// addresses that they had in a recorded launch.
    ///
    /// # Errors
    /// If the text is not PTX, or a variable cannot be placed as asked.
    pub fn load(device: &Device, ptx: &str, placed: &[(&str, u64)]) -> Result<Self> {
        Self::of(device, &parse(ptx)?, placed)
    }

    pub(crate) fn of(
        device: &Device,
        module: &syntax::Module,
        placed: &[(&str, u64)],
    ) -> Result<Self> {
        let declarations = declarations(module);
        let reserve = |declaration: &&syntax::Declaration| {
            let size = Layout::of(declaration).map_or(0, |layout| layout.size);
            match placed.iter().find(|(name, _)| *name == declaration.name) {
                Some(&(_, address)) => device.reserve_at(address, size),
                None if declaration.space == "const" => device.reserve_in(Arena::Constant, size),
                None => device.reserve_in(Arena::Global, size),
            }
        };
        let mut reservations = declarations.iter().map(reserve).collect::<Result<Vec<_>>>()?;
        let code = device.reserve(module.functions.len())?;
        let placement = Placement {
            code: code.address(),
            variables: reservations.iter().map(Reservation::address).collect(),
        };
        reservations.push(code);

        let store = |crate::form::program::Variable { name, address, bytes }| {
            let size = bytes.len();
            device.heap.lock().store(address, Stored { name: name.clone(), bytes: bytes.into() });
            Variable { name, address, size }
        };
        let variables = initialize(module, &placement)
            .into_iter()
            .map(|variable| variable.map(store))
            .collect();
        Ok(Self(
            Loaded { device: device.clone(), placement, variables, _reservations: reservations }
                .into(),
        ))
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// In the order of the text.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.0.variables.iter().flatten()
    }

    /// Waits for any launch to end, and then lends the bytes of the variable with a name in PTX. They stay
    /// at one address in the host's memory while the module lives.
    ///
    /// # Errors
    /// If there is no such variable.
    pub fn with_variable<T>(&self, name: &str, work: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let (heap, _turn) = (&self.device().heap, self.device().borrow());
        let address = self
            .variables()
            .find(|variable| variable.name == name)
            .map(|variable| variable.address);
        let taken = address.and_then(|address| Some((address, heap.lock().take(address)?)));
        let (address, mut stored) = taken.ok_or_else(|| {
            Error::invalid(format!("the module has no variable named {name:.80}"))
        })?;
        let result = work(&mut stored.bytes);
        heap.lock().store(address, stored);
        Ok(result)
    }
}
