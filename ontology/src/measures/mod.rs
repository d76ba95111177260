pub struct Measures;

impl Measures {
    pub fn open(_imports: Option<&std::path::Path>) -> anamnesis_core::Result<Self> {
        Ok(Self)
    }
}
