// Times calls through the TypeScript client. It takes and prints JSON, by each call's name.
import { Client } from "turnkeeper-client";

async function main(url, token, calls) {
  const client = new Client({ url, token });
  await client.call("hello", {});
  const medians = {};
  for (const [name, [method, params]] of Object.entries(JSON.parse(calls))) {
    const times = [];
    while (times.length < 3) {
      const started = performance.now();
      await client.call(method, params);
      times.push(performance.now() - started);
    }
    medians[name] = times.sort((a, b) => a - b)[1];
  }
  console.log(JSON.stringify(medians));
  client.close();
}

main(...process.argv.slice(2));
