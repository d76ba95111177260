//! Where models run.

use std::str::FromStr;

use anamnesis_core::{Error, Result};
use candle_core::Device;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Processor {
    /// Serves in 8 bits.
    #[default]
    Cpu,
    /// Serves in 32 bits, with the code that a GPU runs.
    CpuF32,
    Cuda(usize),
}

impl FromStr for Processor {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let processor = match (name, name.strip_prefix("cuda:").map(str::parse)) {
            ("cpu" | "", _) => Self::Cpu,
            ("cpu-f32", _) => Self::CpuF32,
            ("cuda", _) => Self::Cuda(0),
            (_, Some(Ok(number))) => Self::Cuda(number),
            _ => return Err(Error::configuration("a device is cpu, cpu-f32, cuda or cuda:NUMBER")),
        };
        if matches!(processor, Self::Cuda(_)) && !cfg!(feature = "cuda") {
            return Err(Error::configuration("this program was built without CUDA: build it with `--features cuda`"));
        }
        Ok(processor)
    }
}

impl Processor {
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Cpu | Self::CpuF32 => Ok(Device::Cpu),
            Self::Cuda(number) => {
                Device::new_cuda(number).map_err(|error| Error::configuration(error).at(format!("cuda:{number}")))
            }
        }
    }
}
