//! Running a command on several servers.
