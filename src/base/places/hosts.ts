/** Whether `host:port` matches an entry such as `example.com`, `*.example.com` or `localhost:5432`. */
export function matchesHost(entry: string, host: string): boolean {
  const [pattern = "", allowedPort] = entry.toLowerCase().split(":");
  const [name = "", port] = host.split(/:(?=\d+$)/);
  const named = pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern;
  // A command often leaves the port to its program. The proxy always knows it.
  return named && (port === undefined || (allowedPort ? port === allowedPort : port === "443" || port === "80"));
}
