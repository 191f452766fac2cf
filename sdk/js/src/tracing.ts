type Carrier = Record<string, string>;

/** What OpenTelemetry registers, so that libraries find it without importing it. */
interface Registered {
  context?: { active: () => unknown };
  propagation?: {
    inject: (
      context: unknown,
      carrier: Carrier,
      setter: { set: (carrier: Carrier, name: string, value: string) => void },
    ) => void;
  };
}

const registry = Symbol.for("opentelemetry.js.api.1");

/** The caller's trace. A tracer puts it in a request's header, which calls that share a request cannot use. */
export function activeTraceparent(): string | undefined {
  const { context, propagation } = (Reflect.get(globalThis, registry) ?? {}) as Registered;
  if (!context || !propagation) return undefined;
  const headers: Carrier = {};
  propagation.inject(context.active(), headers, { set: (carrier, name, value) => (carrier[name] = value) });
  return headers.traceparent;
}
