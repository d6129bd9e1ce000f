CALL () {
@query
}
WITH source, target, '' AS id, null AS type WHERE source IS NOT NULL
