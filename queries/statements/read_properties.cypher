@match
RETURN collect(row), collect([name IN $names | element[name]])
