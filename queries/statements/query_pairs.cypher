CALL () {
@query
}
WITH source, target, '' AS id, null AS type, ''@weight AS word WHERE source IS NOT NULL
