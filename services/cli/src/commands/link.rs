use super::token::Holder;
use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    holder: Holder,
    /// The server's address, as the browser reaches it
    #[arg(long, default_value = "http://127.0.0.1:8080", value_name = "URL")]
    server: String,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let Self { holder: Holder { subject, roles }, server } = self;
        let (store, operator) = (installation.store()?, installation.operator());
        output::line(&anamnesis_api::console::link(&store, &operator, &server, &subject, &roles)?).and(DONE)
    }
}
