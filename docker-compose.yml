# Neo4j Community on this machine only. Choose a password of 8 characters or more, without a slash:
#   export NEO4J_PASSWORD=...
#   docker compose up --wait
# rgg-graph reads the same variable. The password is fixed at the first start, and kept in the volume.
services:
  neo4j:
    image: neo4j:5.26.30-community
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of 8 characters or more}"
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD-SHELL", "NEO4J_USERNAME=neo4j NEO4J_PASSWORD=\"$${NEO4J_AUTH#*/}\" cypher-shell 'RETURN 1'"]
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 60s

volumes:
  neo4j-data:
