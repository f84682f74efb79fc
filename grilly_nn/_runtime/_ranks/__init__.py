"""The process group of a distributed run, which samplers and collectives both ask about."""
