export function startPi(_args: string[]): void {}
