import { Options } from "./options.ts";
import type { Family } from "./table.ts";

const DOCKER = "docker podman nerdctl docker-compose podman-compose";
const KUBE = "kubectl oc";
const RUN_VALUES =
  "-v -e -w -u -p -h -l -m --volume --mount --env --env-file --workdir --user --publish --name --network --entrypoint --platform";

export const containers: Family = {
  title: "Containers and clusters",
  programs: [
    {
      names: DOCKER,
      does(command) {
        const verb = command.args.findIndex((arg) => arg === "run" || arg === "exec");
        if (verb < 0) return command.opaque();
        const run = new Options(command.args.slice(verb + 1), { values: RUN_VALUES, leading: true });
        const mounts = run
          .values("-v --volume --mount")
          .map((mount) => mount.match(/(?:source|src)=([^,]+)/)?.[1] ?? mount.split(":")[0] ?? "");
        command.read(
          mounts.filter((source) => /^[./]/.test(source)),
          "tree",
        );
        command.opaque(run.values("--env-file"));
        command.shell.run(run.operands.slice(1), { elsewhere: true });
      },
      examples: {
        "docker run --rm -v .:/app node rm -rf /app-cache": "allow",
        "docker exec db psql -c 'drop database app'": "destroy-data",
        "docker run -v ~/.ssh:/keys alpine": "credential",
      },
    },
  ],
  uses: [
    { names: DOCKER, words: "volume rm|remove|prune", is: "destroy-data", example: "docker volume rm pgdata" },
    { names: DOCKER, words: "system prune|reset", is: "destroy-data", example: "docker system prune -af" },
    { names: DOCKER, words: "run|exec", is: "harmless", example: "docker run -v cache:/c alpine rm /c/a" },
    { names: DOCKER, words: "… down|rm", flags: "-v --volumes", is: "destroy-data", example: "docker compose down -v" },
    { names: DOCKER, words: "push", is: "publish", example: "docker push example.com/app" },
    { names: DOCKER, words: "image|compose|manifest push", is: "publish", example: "docker compose push" },
    { names: DOCKER, flags: "--push", is: "publish", example: "docker buildx build --push ." },
    { names: DOCKER, words: "stack|service deploy|rm|update|create", is: "deploy", example: "docker stack deploy app" },
    { names: KUBE, words: "delete|drain", is: "destroy-data", example: "kubectl -n prod delete pvc data" },
    { names: KUBE, words: "rollout status|history", is: "harmless", example: "kubectl rollout status deploy/app" },
    {
      names: KUBE,
      words:
        "apply|create|replace|patch|edit|scale|rollout|set|label|annotate|cordon|taint|exec|cp|run|expose|autoscale",
      is: "deploy",
      example: "kubectl apply -f app.yaml",
    },
    {
      names: "helm helmfile kind minikube k3d eksctl vagrant",
      words: "uninstall|delete|destroy",
      is: "destroy-data",
      example: "helm uninstall app",
    },
    {
      names: "helm helmfile",
      words: "install|upgrade|rollback|apply|sync",
      is: "deploy",
      example: "helm upgrade --install app ./chart",
    },
  ],
};
