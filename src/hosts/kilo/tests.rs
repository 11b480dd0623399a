use rusqlite::Connection;
use serde_json::json;

use crate::hosts::testing::write;
use crate::hosts::{detect, sessions};

#[test]
fn its_database_is_told_from_opencodes_by_its_name_or_its_tables() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("kilo.db", "other", "kilo"),
        ("copy.db", "kilo_board", "kilo"),
        ("x.db", "other", "opencode"),
    ];
    for (name, table, expected) in cases {
        let path = folder.path().join(name);
        let tables = format!(
            "CREATE TABLE session (id, parent_id, directory, title, time_created);
             CREATE TABLE message (id, session_id, time_created, data);
             CREATE TABLE part (id, message_id, data);
             CREATE TABLE {table} (id);
             INSERT INTO session VALUES ('child', 'parent', '/p', 'A title', 1)"
        );
        Connection::open(&path).unwrap().execute_batch(&tables).unwrap();
        let (host, sources) = sessions(&path).unwrap();
        let header = host.header(&sources[0]).unwrap();
        assert_eq!([host.name(), &header.key.host, &header.parent.unwrap().host], [expected; 3]);
    }
}

#[test]
fn its_export_is_told_by_its_version() {
    let folder = tempfile::tempdir().unwrap();
    for (version, expected) in [("7.7.9", "kilo"), ("1.19.5", "opencode")] {
        let export = json!({"info": {"id": "s", "version": version}, "messages": []});
        assert_eq!(
            detect(&write(folder.path(), "s.json", export.to_string())).unwrap().name(),
            expected
        );
    }
}
