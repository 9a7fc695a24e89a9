# LocalStack, for those who have it: `factbus dev --endpoint http://127.0.0.1:4566`, or `make e2e-localstack`.
services:
  localstack:
    image: localstack/localstack:${LOCALSTACK_VERSION:-latest}
    ports:
      - 127.0.0.1:4566:4566
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:?LocalStack needs the token of your account}
      DISABLE_EVENTS: "1"
      # Lets functions call consumers on this machine, on Linux too.
      LAMBDA_DOCKER_FLAGS: --add-host host.docker.internal:host-gateway
    volumes:
      # LocalStack starts a container for each function.
      - /var/run/docker.sock:/var/run/docker.sock
