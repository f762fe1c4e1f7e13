"""Work that spans many pills. Each operation returns data, which a front end then formats."""
