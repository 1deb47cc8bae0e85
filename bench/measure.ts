export function median(samples) {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1];
}

/** Times each contender in turn, round after round, so that the machine's drift falls on all alike. Gives medians in ms. */
export async function race(contenders, { rounds, warmUp }) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, contender] of Object.entries(contenders)) {
      const started = performance.now();
      await contender();
      if (round >= 0) samples[name].push(performance.now() - started);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
}

export function showRatio(label, ours, peer, target) {
  const ratio = ours / peer;
  const verdict = target === undefined ? "" : `  target ${target}: ${ratio <= target ? "met" : "MISSED"}`;
  console.log(
    `${label.padEnd(52)} ${ours.toPrecision(3)} ms against ${peer.toPrecision(3)} ms  ${ratio.toFixed(2)}x${verdict}`,
  );
}
