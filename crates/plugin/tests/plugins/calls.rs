//! Each call of the protocol.

use serde_json::json;
use windlass_provider::{Identity, ImportKey, Nesting, StoredObject};
use windlass_testkit::plugins::{HELM_3, KUBERNETES_3, RANDOM, TIME};
use windlass_value::{Path, Step, Type};

use super::*;

fn stored(schema_version: u64, json: &str) -> StoredObject<'_> {
    StoredObject { schema_version, json, private: &[], identity: None }
}

#[tokio::test]
async fn an_object_is_created_replaced_and_imported() {
    let (random, call, type_name) = (started(RANDOM).await, Call::detached(), "random_integer");
    let made = create(&*random, &call, type_name, r#"{"min":7,"max":7}"#).await.unwrap();
    assert_eq!(made.value.attr("result").as_i64(), Some(7));
    assert_eq!(random.read(&call, type_name, &made).await.unwrap(), made);

    let prefixed = Value::unknown_not_null(Type::String).refined(|it| it.prefix = Some("a".into()));
    let config = &block(&*random, Mode::Managed, type_name, r#"{"min":7,"max":7}"#).await;
    let [config, proposed] = [config, &made.value].map(|it| it.with_fields([("seed", prefixed.clone())]));
    let request = PlanRequest { type_name, prior: &made, proposed: &proposed, config: &config, pinned: None };
    let planned = random.plan(&call, request).await.unwrap();
    assert_eq!(planned.requires_replace, [Path::attr("seed")]);
    assert!(!planned.legacy_type_system && !planned.object.value.attr("seed").is_known());

    let imported = random.import(&call, type_name, &ImportKey::Id("7,7,7".into())).await.unwrap();
    assert_eq!(imported.value, made.value);
}

#[tokio::test]
async fn errors_name_their_argument() {
    let random = started(RANDOM).await;
    let failure = create(&*random, &Call::detached(), "random_string", r#"{"length":0}"#).await.unwrap_err();
    assert_eq!(failure.problems.0[0].path, Path::attr("length"));
    assert!(failure.problems.0[0].detail.contains("at least 1"));
}

#[tokio::test]
async fn old_state_is_upgraded() {
    let (random, call) = (started(RANDOM).await, Call::detached());
    let old = r#"{"id":"abc","result":"abc","length":3,"number":false}"#;
    let upgraded = random.upgrade(&call, "random_string", stored(1, old)).await.unwrap();
    assert_eq!(upgraded.value.attr("numeric"), &false.into());
    let extra = random.upgrade(&call, "random_uuid", stored(0, r#"{"id":"x","dropped":1}"#)).await.unwrap();
    assert_eq!(extra.value.attr("id"), &"x".into());
    let null = ProviderSource::implied("null");
    let moved = random.move_from(&call, "random_uuid", (&null, "null_resource"), stored(0, "{}"));
    assert!(moved.await.unwrap_err().0[0].detail.contains("random_uuid"));
}

#[tokio::test]
async fn an_ephemeral_resource_opens_and_closes_even_after_a_cancel() {
    let (random, call, type_name) = (started(RANDOM).await, Call::detached(), "random_password");
    let config = block(&*random, Mode::Ephemeral, type_name, r#"{"length":9}"#).await;
    random.validate(&call, Mode::Ephemeral, type_name, &config).await.unwrap();
    let open = random.open(&call, type_name, &config).await.unwrap();
    assert_eq!(open.object.value.attr("result").as_str().unwrap().len(), 9);
    assert!(open.renew_at.is_none());
    assert!(random.renew(&call, type_name, &open).await.unwrap_err().0[0].summary.contains("Renew"));
    call.cancel.cancel();
    assert_eq!(random.open(&call, type_name, &config).await.unwrap_err().0[0].summary, "Interrupted");
    random.close(&call, type_name, &open).await.unwrap();
}

#[tokio::test]
async fn a_function_answers_while_the_only_runtime_thread_blocks() {
    let time = started(TIME).await;
    let call = |argument| time.call_function("rfc3339_parse", &[argument]);
    assert_eq!(call("2020-02-29T00:00:00Z".into()).unwrap().attr("year_day").as_i64(), Some(60));
    assert_eq!(call("soon".into()).unwrap_err().path, Path(vec![Step::Index(0)]));
    let result = time.function("rfc3339_parse").await.unwrap().unwrap().result;
    assert_eq!(call(Value::unknown(Type::String)).unwrap(), Value::unknown(result));
    assert!(time.function("absent").await.unwrap().is_none());
}

#[tokio::test]
async fn protocol_6_has_nested_attributes() {
    let helm = started(HELM_3).await;
    let release = helm.schema(Mode::Managed, "helm_release").await.unwrap().unwrap();
    assert_eq!(release.block.nested("set").unwrap().nesting, Nesting::List);
    assert!(release.block.attributes["set_wo"].write_only && !release.block.attributes["set"].write_only);

    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/hello/chart");
    let given = json!({"name": "a", "chart": chart, "set": [{"name": "replicas", "value": "5"}]}).to_string();
    let config = block(&*helm, Mode::Data, "helm_template", &given).await;
    helm.validate(&Call::detached(), Mode::Data, "helm_template", &config).await.unwrap();
    let read = helm.read_data(&Call::detached(), "helm_template", &config).await.unwrap();
    assert!(read.attr("manifest").as_str().unwrap().contains("replicas: 5"));
}

#[tokio::test]
async fn the_legacy_sdk_gets_private_data_identities_and_write_only_attributes() {
    let sandbox = windlass_testkit::sandbox();
    let config = json!({"config_path": sandbox.kubeconfig()}).to_string();
    let kubernetes = configured(KUBERNETES_3, Settings::default(), &config).await;
    let (call, type_name) = (Call::detached(), "kubernetes_secret_v1");
    let given = r#"{"metadata":[{"name":"plugin-test"}],"data_wo":{"k":"v"},"data_wo_revision":1}"#;
    let config = block(&*kubernetes, Mode::Managed, type_name, given).await;
    assert!(plan_create(&*kubernetes, type_name, &config).await.legacy_type_system);
    let made = create(&*kubernetes, &call, type_name, given).await.unwrap();
    assert!(made.value.attr("data_wo").is_null() && made.private.starts_with(b"{"));
    let secret = sandbox.get("v1", "Secret", "default", "plugin-test").unwrap();
    assert_eq!(secret["data"]["k"], "dg==");

    let (type_name, given) =
        ("kubernetes_config_map_v1", r#"{"metadata":[{"name":"plugin-test"}],"data":{"k":"v"}}"#);
    let made = create(&*kubernetes, &call, type_name, given).await.unwrap();
    let identity = made.identity.clone().unwrap();
    let expected = r#"{"api_version":"v1","kind":"ConfigMap","name":"plugin-test","namespace":"default"}"#;
    assert_eq!((identity.schema_version, &*identity.json), (1, expected));

    let schema = kubernetes.identity_schema(type_name).await.unwrap().unwrap();
    let key = ImportKey::Identity(filled(&schema.block, expected));
    let imported = kubernetes.import(&call, type_name, &key).await.unwrap();
    let read = kubernetes.read(&call, type_name, &imported).await.unwrap();
    assert_eq!(read.value.attr("data").attr("k"), &"v".into());

    let (json, older) = (json::encode(&made.value).unwrap(), Identity { schema_version: 0, ..identity });
    let upgraded =
        kubernetes.upgrade(&call, type_name, StoredObject { identity: Some(&older), ..stored(0, &json) });
    assert_eq!(upgraded.await.unwrap().identity, made.identity);

    let gone = absent(&made.value);
    let request = ApplyRequest { type_name, prior: &made, planned: &gone, config: &gone.value, pinned: None };
    assert!(kubernetes.apply(&call, request).await.unwrap().value.is_null());
    assert!(kubernetes.read(&call, type_name, &made).await.unwrap().value.is_null());
}
