// Usage: node teraslice_sender.cjs PACKAGES JOBS.json
// Writes each job's slices with Teraslice's own FileSender.
const { createRequire } = require("node:module");
const { readFileSync } = require("node:fs");

const load = createRequire(`${process.argv[2]}/`);

async function main() {
    const { FileSender } = await import(load.resolve("@terascope/file-asset-apis"));
    const { DataEntity, debugLogger } = await import(load.resolve("@terascope/utils"));

    for (const { config, slices } of JSON.parse(readFileSync(process.argv[3], "utf8"))) {
        const sender = new FileSender(config, debugLogger("test"));

        await sender.verify();
        for (const slice of slices) {
            await sender.send(slice.map(({ "standard:route": route, ...record }) =>
                DataEntity.make(record, route ? { "standard:route": route } : {})));
        }
    }
}

main();
