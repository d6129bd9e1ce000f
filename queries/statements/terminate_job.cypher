SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.rgg_graph_job = $job
TERMINATE TRANSACTIONS id YIELD message
RETURN message
