"""The saved file: an archive of plain records, which name no class of the engine."""
