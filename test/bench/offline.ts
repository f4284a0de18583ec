import { timeOfflineCommands } from './cli.ts';
import { count, type Bench } from './report.ts';

/** Time for each further document may grow by this much from 500 to 5,000 documents, and still count as linear. */
const LINEAR_SLACK = 1.5;

export async function offline({ report }: Bench): Promise<void> {
  const { commands, helmTemplateMs, bareNodeMs } = await timeOfflineCommands();
  for (const [command, timings] of Map.groupBy(commands, (timing) => timing.command)) {
    const [one = NaN, tenth = NaN, full = NaN] = timings.map(({ ms }) => ms);
    report({
      measure: `\`${command}\`: 1, 500 and 5,000 documents`,
      ours: `${[one, tenth, full].map(count).join(', ')} ms`,
      baseline: `\`helm template\` ${helmTemplateMs} ms; bare Node ${bareNodeMs} ms`,
      target: { text: '250 ms, then linear', met: one <= 250 && full - one <= (tenth - one) * 10 * LINEAR_SLACK },
    });
  }
}
