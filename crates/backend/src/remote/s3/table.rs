//! The DynamoDB table that holds a state's lock and its digest.

use serde_json::{Value as Json, json};
use windlass_fetch::{Method, Request};

use super::Account;

use crate::Error;

pub struct Table<'a> {
    pub account: &'a Account,
    pub name: &'a str,
}

impl Table<'_> {
    /// `None` if the request's condition does not hold.
    async fn ask(&self, action: &str, mut body: Json) -> Result<Option<Json>, Error> {
        let Account { client, retries, tables_url, .. } = self.account;
        body["TableName"] = self.name.into();
        let request = Request::new(tables_url)?
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", format!("DynamoDB_20120810.{action}"))
            .body(Method::POST, body.to_string());
        let (bucket, mut pause) = (self.account.bucket().await?, retries.first_pause);
        let request = bucket.keys.sign(request, "dynamodb", &bucket.region);
        loop {
            let answer = client.exchange(&request, *retries).await?;
            if answer.is_success() {
                return Ok(Some(answer.json()?));
            }
            let fault: Json = answer.json().unwrap_or_default();
            match fault["__type"].as_str().and_then(|it| it.rsplit('#').next()).unwrap_or_default() {
                "ConditionalCheckFailedException" => return Ok(None),
                // DynamoDB says these with status 400.
                "ThrottlingException" | "ProvisionedThroughputExceededException" | "RequestLimitExceeded"
                    if pause < retries.longest_pause =>
                {
                    tokio::time::sleep(pause).await
                }
                code => {
                    let message = fault["message"].as_str().or(fault["Message"].as_str()).unwrap_or_default();
                    return Err(answer
                        .refusal(&format!("{code} in the table {}. {message}", self.name))
                        .into());
                }
            }
            pause *= 2;
        }
    }

    pub async fn get(&self, id: &str, field: &str) -> Result<Option<String>, Error> {
        let found =
            self.ask("GetItem", json!({"Key": {"LockID": {"S": id}}, "ConsistentRead": true})).await?;
        Ok(found.and_then(|it| it["Item"][field]["S"].as_str().map(String::from)))
    }

    /// Whether it was stored.
    pub async fn put(&self, id: &str, (field, text): (&str, &str), must_be_new: bool) -> Result<bool, Error> {
        let mut body = json!({"Item": {"LockID": {"S": id}, field: {"S": text}}});
        if must_be_new {
            body["ConditionExpression"] = "attribute_not_exists(LockID)".into();
        }
        Ok(self.ask("PutItem", body).await?.is_some())
    }

    /// With `info`, only an item that still has it is deleted.
    pub async fn delete(&self, id: &str, info: Option<&str>) -> Result<(), Error> {
        let mut body = json!({"Key": {"LockID": {"S": id}}});
        if let Some(info) = info {
            body["ConditionExpression"] = "Info = :info".into();
            body["ExpressionAttributeValues"] = json!({":info": {"S": info}});
        }
        self.ask("DeleteItem", body).await.map(drop)
    }
}
