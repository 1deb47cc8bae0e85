import type * as Temporal from "@temporalio/client";
import { BelayError, explain, pause } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { ACTIVITY, connectionOptions, type Server, unreachable, withoutSdk } from "./server.ts";
import type { Signed } from "./signed.ts";

const CALL_TIMEOUT_MS = 30_000;
const TRY_AGAIN_MS = 2000;
const ACTIVITY_QUEUE = 2;
/** gRPC's DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED and UNAVAILABLE. */
const OUTAGES = [4, 8, 14];

interface Terms {
  lostAfterMs: number;
  lastsMs: number;
  isWanted(): boolean;
}

/** What a worker answered, or why none will. */
export type Ending = { reply: unknown } | { lost: string } | { wasWithdrawn: true };

/** The coordinator's end of a task queue. Each envelope is one standalone activity, named after its attempt. */
export class Queue {
  readonly #sdk: typeof Temporal;
  readonly #server: Server;
  readonly #client: Temporal.Client;

  private constructor(sdk: typeof Temporal, server: Server) {
    this.#sdk = sdk;
    this.#server = server;
    const connection = sdk.Connection.lazy(connectionOptions(server));
    this.#client = new sdk.Client({ connection, namespace: server.namespace });
  }

  /** Throws unless the server answers, and can run standalone activities. */
  static async open(server: Server): Promise<Queue> {
    const queue = new Queue(await import("@temporalio/client").catch(withoutSdk), server);
    try {
      const { namespace } = server;
      const { namespaceInfo } = await queue.#call((client) => client.workflowService.describeNamespace({ namespace }));
      if (namespaceInfo?.capabilities?.standaloneActivities) return queue;
      throw new BelayError(
        `Temporal's namespace ${oneLine(namespace)} has no standalone activities.`,
        "Use Temporal 1.31 or newer, with activity.enableStandalone set to true.",
      );
    } catch (error) {
      await queue.close();
      throw error;
    }
  }

  async hasWorkers(): Promise<boolean> {
    const { namespace, queue: name } = this.#server;
    const request = { namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE };
    return (await this.#call((client) => client.workflowService.describeTaskQueue(request))).pollers.length > 0;
  }

  /** Temporal gives it to one worker, once. The SDK gives up on an outage after 20 s, so this waits while it `isWanted`. */
  async send(id: string, envelope: Signed, { lostAfterMs, lastsMs, isWanted }: Terms): Promise<void> {
    const start = () =>
      this.#client.activity.start(ACTIVITY, {
        id,
        taskQueue: this.#server.queue,
        args: [envelope],
        heartbeatTimeout: lostAfterMs,
        scheduleToCloseTimeout: lastsMs,
        retry: { maximumAttempts: 1 },
        idReusePolicy: "REJECT_DUPLICATE",
      });
    for (let tries = 0; ; tries++) {
      try {
        await this.#client.withDeadline(Date.now() + CALL_TIMEOUT_MS, start);
        return;
      } catch (error) {
        // An earlier try arrived, and only its answer was lost.
        if (tries > 0 && error instanceof this.#sdk.ActivityExecutionAlreadyStartedError) return;
        if (!OUTAGES.includes(Object((error as Error).cause).code) || !isWanted())
          throw unreachable(this.#server, error);
        await pause(TRY_AGAIN_MS);
      }
    }
  }

  /** Waits, also through an outage of the server. Gives nothing once `signal` fires. */
  async ending(id: string, signal: AbortSignal): Promise<Ending | undefined> {
    const { ActivityExecutionFailedError, ActivityNotFoundError, CancelledFailure } = this.#sdk;
    const handle = this.#client.activity.getHandle(id);
    while (!signal.aborted) {
      try {
        return { reply: await this.#client.withAbortSignal(signal, () => handle.result()) };
      } catch (error) {
        if (error instanceof ActivityNotFoundError) return { lost: "Temporal has no record of its envelope." };
        if (error instanceof ActivityExecutionFailedError && error.cause instanceof CancelledFailure)
          return { wasWithdrawn: true };
        if (error instanceof ActivityExecutionFailedError)
          return { lost: `Its worker was lost: ${oneLine(explain(error.cause), 200)}.` };
        await pause(TRY_AGAIN_MS, signal);
      }
    }
    return undefined;
  }

  lastHeartbeat(id: string): Promise<unknown> {
    return this.#call(async (client) =>
      (await client.activity.getHandle(id).describe({ includeHeartbeatDetails: true })).getHeartbeatDetails(),
    );
  }

  /** Its worker hears of it with the next heartbeat, and still answers. It may have ended, so failing is no error. */
  async cancel(id: string): Promise<void> {
    await this.#call((client) => client.activity.getHandle(id).cancel("The coordinator called it off.")).catch(
      () => {},
    );
  }

  close(): Promise<void> {
    return this.#client.connection.close();
  }

  async #call<T>(request: (client: Temporal.Client) => Promise<T>): Promise<T> {
    try {
      return await this.#client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () => request(this.#client));
    } catch (error) {
      throw unreachable(this.#server, error);
    }
  }
}
