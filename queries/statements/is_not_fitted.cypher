coalesce(@value = false, false)
