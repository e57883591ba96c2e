//! `--filter` and its kin, which pick the lines that get checks.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

/// What a filter does to a line that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Keep,
    Drop,
    DropRest,
}

impl Filter {
    const ALL: [Self; 3] = [Self::Keep, Self::Drop, Self::DropRest];

    pub fn flag(self) -> &'static str {
        match self {
            Self::Keep => "filter",
            Self::Drop => "filter-out",
            Self::DropRest => "filter-out-after",
        }
    }

    fn help(self) -> &'static str {
        match self {
            Self::Keep => "Check only the lines that match",
            Self::Drop => "Do not check the lines that match",
            Self::DropRest => "Check each function only up to the first line that matches",
        }
    }
}

/// The filters in the order given, which matters and which derived flags would lose.
#[derive(Clone, Debug, Default)]
pub struct Filters(pub Vec<(Filter, String)>);

impl Args for Filters {
    fn augment_args(command: Command) -> Command {
        command.args(Filter::ALL.map(|kind| {
            let flag = Arg::new(kind.flag()).long(kind.flag()).help(kind.help());
            flag.value_name("REGEX").action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Filters {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut found = Vec::new();
        for kind in Filter::ALL {
            let places = matches.indices_of(kind.flag()).into_iter().flatten();
            let regexes = matches.get_many::<String>(kind.flag()).into_iter().flatten();
            found.extend(places.zip(regexes).map(|(place, regex)| (place, (kind, regex.clone()))));
        }
        found.sort_by_key(|(place, _)| *place);
        Ok(Self(found.into_iter().map(|(_, filter)| filter).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
